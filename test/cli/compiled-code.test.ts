import { cpSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { serve } from "../capabilities/server.js";
import { workflow } from "../support/app.js";
import { builtFolder, cuegate } from "../support/command.js";
import { cleanEnv, makeHome } from "../support/home.js";
import { call, script } from "../support/steps.js";

const files = workflow("flow", [script("say", "echo hello")]);

/** An install whose compiled code this Node turns down, as it does what another has built. */
function builtElsewhere(more = {}) {
  const project = makeHome({ "package.json": readFileSync("package.json", "utf8") });
  mkdirSync(join(project, "dist"));
  symlinkSync(resolve("node_modules"), join(project, "node_modules"));
  for (const file of ["cli.cjs", "short.cjs"]) cpSync(join(builtFolder, file), join(project, "dist", file));
  symlinkSync(join(builtFolder, "vendor"), join(project, "dist/vendor"));
  writeFileSync(join(project, "dist/short.cache"), Buffer.alloc(100));
  const home = makeHome({ ...files, ...more });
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

test("what a command that used the network has kept is not turned down by the next", async () => {
  const { url } = await serve(() => "answer");
  const { run, saved } = builtElsewhere(workflow("ask", [call("get", "http_request", { url })]));
  expect((await run("run", "ask")).stdout).toBe("answer");
  const { mtimeMs } = statSync(saved);
  await run("run", "flow");
  expect(statSync(saved).mtimeMs).toBe(mtimeMs);
});
