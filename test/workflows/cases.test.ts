import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cuegate } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { RECIPES } from "../support/recipes.js";

const stems = (folder) => readdirSync(folder).flatMap((name) => /^(.*)\.(yaml|md)$/.exec(name)?.[1] ?? []);

test("every shipped workflow and every recipe has cases, and they pass", async () => {
  const tested = stems(import.meta.dirname);
  expect(tested.toSorted()).toEqual([...stems("workflows"), ...Object.keys(RECIPES)].sort());
  const home = makeHome(
    Object.fromEntries(Object.entries(RECIPES).map(([name, text]) => [`workflows/${name}.yaml`, text])),
  );
  const { stdout, exitCode } = await cuegate(home, [
    "test",
    ...tested.map((name) => join(import.meta.dirname, `${name}.yaml`)),
  ]);
  expect(exitCode, stdout).toBe(0);
  expect(stdout).toMatch(/\n\d\d passed$/);
});
