import { expect, test } from "vitest";
import { releasedHome } from "../store/released-home.js";
import { workflow } from "../support/app.js";
import { cuegateJson } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";
import { map, script } from "../support/steps.js";

const steps = [
  script("several", "grep -q x log\necho checked"),
  script("one", "echo 'a; b'\ncat a |\n  sort"),
  script("decided", "set +e\ngrep -q x log\necho checked"),
  map("each", "{{input.folder}}/*.md", script("read")),
];
const files = workflow("old", steps, { inputs: ["folder"], allow: ["telegram:1"], triggers: [{ event: "go" }] });

async function warningsIn(home) {
  const { diagnostics } = await cuegateJson(home, ["validate", "old"]);
  return diagnostics.map(({ message, excerpt }) => [message, excerpt.trim()]);
}

test("validate points at what has changed for a file from before the upgrade, until it is saved", async () => {
  const home = releasedHome();
  writeFiles(home, files);
  expect(await warningsIn(home)).toEqual([
    [expect.stringContaining('the text input "folder" no longer opens a path'), expect.stringContaining("folder")],
    ['"allow" now also holds for an event that a person causes', '"allow": ['],
    ['the script "several" now stops at its first failing command', '"id": "several",'],
  ]);
  writeFiles(home, files);
  expect(await warningsIn(home)).toEqual([]);
});

test("a new home is told of no upgrade", async () => {
  expect(await warningsIn(makeHome(files))).toEqual([]);
});
