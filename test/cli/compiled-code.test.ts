import { cpSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { workflow } from "../support/app.js";
import { builtFolder, cuegate } from "../support/command.js";
import { cleanEnv, makeHome } from "../support/home.js";
import { script } from "../support/steps.js";

const files = workflow("flow", [script("say", "echo hello")]);

/** An install whose compiled code this Node turns down, as it does what another has built. */
function builtElsewhere() {
  const project = makeHome({ "package.json": readFileSync("package.json", "utf8") });
  mkdirSync(join(project, "dist"));
  symlinkSync(resolve("node_modules"), join(project, "node_modules"));
  for (const file of ["cli.cjs", "short.cjs"]) cpSync(join(builtFolder, file), join(project, "dist", file));
  writeFileSync(join(project, "dist/short.cache"), Buffer.alloc(100));
  const home = makeHome(files);
  const run = (...words) =>
    execa(process.execPath, [join(project, "dist/cli.cjs"), ...words], {
      env: cleanEnv(home),
      extendEnv: false,
      reject: false,
    });
  return { run, bundle: join(project, "dist/short.cjs"), saved: join(home, ".compiled/run") };
}

test("the Node that built the command keeps nothing in the home", async () => {
  const home = makeHome(files);
  expect((await cuegate(home, ["run", "flow"])).stdout).toBe("hello");
  expect(existsSync(join(home, ".compiled"))).toBe(false);
});

test("another Node compiles a command once, and again when what it kept is damaged", async () => {
  const { run, saved } = builtElsewhere();
  expect([(await run("run", "mistyped")).exitCode, existsSync(saved)]).toEqual([2, false]);
  await run("run", "flow");
  const { ino, size } = statSync(saved);
  expect([(await run("run", "flow")).stdout, statSync(saved).ino]).toEqual(["hello", ino]);

  writeFileSync(saved, readFileSync(saved).subarray(0, size / 2));
  expect((await run("run", "flow")).stdout).toBe("hello");
  expect(statSync(saved).size).toBeGreaterThan(size / 2);
});

test("what an earlier version of Cuegate kept is not run, even if its source was just as long", async () => {
  const { run, bundle } = builtElsewhere();
  expect((await run("run", "flow")).stdout).toBe("hello");
  writeFileSync(bundle, readFileSync(bundle, "latin1").replaceAll("set -e; ", "echo A; "), "latin1");
  expect((await run("run", "flow")).stdout).toBe("A\nhello");
});
