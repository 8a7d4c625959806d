import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openApp } from "../support/app.js";
import { cuegate } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";
import { startModel, toolCall } from "../support/model.js";
import { GREETING, makeRepository, playRoles } from "./code-change.js";
import { hostAgent } from "./harness.js";

test("code-change runs on the built-in agent from the command line, and `show` prints the prompts", async () => {
  const repository = await makeRepository({ ".gitignore": "*.log\n", "tracked.log": "Kept.\n" });
  const model = await startModel(playRoles((path, content) => toolCall("write_file", { path, content })));
  const home = makeHome(model.files);

  const started = await cuegate(home, [
    "run",
    "code-change",
    "-i",
    "task=Add greet",
    "-i",
    `repo=${repository.folder}`,
  ]);
  expect(started).toMatchObject({ exitCode: 3 });
  expect((await repository.git("status", "--short")).stdout).toBe("");
  const { stdout: shown } = await cuegate(home, ["show", "code-change-0001"]);
  const unindented = (text) => text.replace(/^ +/gm, "");
  for (const { prompt } of model.requests) expect(unindented(shown)).toContain(unindented(prompt));

  const { stdout } = await cuegate(home, ["approve", "code-change-0001"]);
  await repository.git("apply", /git apply "(.*)"/.exec(stdout)[1]);
  expect(repository.read("greet.js")).toBe(GREETING);
  expect((await repository.git("status", "--short")).stdout).toBe("?? greet.js\n?? greet.test.js");
});

test("with no repository it starts empty, and git's own folder is never part of the work", async () => {
  const { agents } = hostAgent(({ stage }, { step, workspace }) => {
    if (step === "code")
      writeFiles(workspace, { "code-change-0001/a.txt": "A\n", "code-change-0001/.git/config": "not a config" });
    const report = step === "review" ? { approved: true, comments: "Good." } : { summary: "A.", files: [] };
    return stage === "report" ? { text: "", report } : "Done.";
  });
  const run = await (await openApp({}, { agents })).run("code-change", { task: "Add a" });
  expect(run.gates).toMatchObject([
    { files: [{ name: "code-change-0001.patch" }], summary: expect.stringContaining("Good.") },
  ]);
  expect(readFileSync(join(run.workspace, "code-change-0001.patch"), "utf8").match(/^\+\+\+ .*/gm)).toEqual([
    "+++ b/a.txt",
  ]);
  expect(existsSync(join(run.workspace, "code-change-0001/.git"))).toBe(false);
});
