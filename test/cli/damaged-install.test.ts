import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { openHome } from "../../src/config/home.js";
import { workflow } from "../support/app.js";
import { builtCommand, cuegate } from "../support/command.js";
import { cleanEnv, makeHome, writeFiles } from "../support/home.js";
import { script } from "../support/steps.js";

function emptyStore(home) {
  const file = join(home, "cuegate.db");
  writeFileSync(file, "");
  utimesSync(file, 0, 0);
  return file;
}

test("a store that has become empty is left as it is, until someone deletes it", async () => {
  const home = makeHome(workflow("flow", [script("a")]));
  await cuegate(home, ["run", "flow"]);
  const file = emptyStore(home);
  const { exitCode, stderr } = await cuegate(home, ["run", "flow"]);
  expect([exitCode, stderr, readFileSync(file).length]).toEqual([2, expect.stringMatching(/is empty.*backup/), 0]);
  rmSync(file);
  expect((await cuegate(home, ["run", "flow"])).exitCode).toBe(0);
});

test("a home that cannot be made is named, with the variable that chooses another", () => {
  const home = join(makeHome({ file: "" }), "file/home");
  expect(() => openHome(home, {})).toThrow(`The home ${home} cannot be made (ENOTDIR). Set CUEGATE_HOME`);
});

test("an empty store in a home with no runs fails doctor, and any other command begins it", async () => {
  const home = makeHome();
  emptyStore(home);
  expect(await cuegate(home, ["doctor"])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("is empty") });
  expect((await cuegate(home, ["runs"])).exitCode).toBe(0);
});

test("a driver that was not built for this Node says how to get one that is, and leaves no empty store", async () => {
  const project = makeHome({ "package.json": readFileSync("package.json", "utf8") });
  mkdirSync(join(project, "dist"));
  for (const file of ["cli.cjs", "short.cjs", "short.cache"])
    cpSync(join(dirname(builtCommand), file), join(project, "dist", file));
  // What Node says of an addon from another of its versions.
  const refusal = "was compiled against a different Node.js version using NODE_MODULE_VERSION 108";
  const isNode20 = process.version.startsWith("v20.");
  writeFiles(project, {
    [`node_modules/better-sqlite3${isNode20 ? "" : "-napi"}/package.json`]: "{}",
    [`node_modules/better-sqlite3${isNode20 ? "" : "-napi"}/index.js`]: `module.exports = function () { throw new Error("${refusal}"); };`,
  });
  const home = makeHome();
  const env = { ...cleanEnv(home), NODE_PATH: undefined };
  const { stderr } = await execa(process.execPath, [join(project, "dist/cli.cjs"), "runs"], {
    env,
    extendEnv: false,
    reject: false,
  });
  expect(stderr).toContain(isNode20 ? `Run \`npm rebuild better-sqlite3\` in ${project}` : "Install Cuegate again");
  expect(existsSync(join(home, "cuegate.db"))).toBe(false);
});

test("an event is stored while the config has a typo, and never in SQLite once the config names a database", async () => {
  const home = makeHome();
  await cuegate(home, ["runs"]);
  writeFiles(home, { "cuegate.yaml": "history: [\n" });
  expect((await cuegate(home, ["hook", "ping"], { input: "{}" })).exitCode).toBe(0);
  const other = makeHome({ "cuegate.yaml": '{ "admins": ["terminal:#1"], "database": "postgres://%" }' });
  expect((await cuegate(other, ["hook", "ping"], { input: "{}" })).exitCode).toBe(2);
  expect(existsSync(join(other, "cuegate.db"))).toBe(false);
});
