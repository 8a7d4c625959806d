// Outside programs for the system and models suites. Each first runs every *.install.ts of its folder (a default export
// that fills the tool cache), and then the tests, in a network namespace with only loopback.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { execa } from "execa";

export const toolCache = process.env.CUEGATE_TOOLS ?? join(tmpdir(), `cuegate-tools-${process.getuid?.()}`);

/** Runs `fill` on an empty folder, unless an earlier call with the same name and recipe finished. Gives the folder. */
export async function cached(name, recipe, fill) {
  const folder = join(
    toolCache,
    `${name}-${createHash("sha256").update(JSON.stringify(recipe)).digest("hex").slice(0, 10)}`,
  );
  if (existsSync(`${folder}.complete`)) return folder;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  await fill(folder);
  writeFileSync(`${folder}.complete`, "");
  return folder;
}

/** Installs `{ package: version }` with npm. Gives the folder, whose commands are in `node_modules/.bin`. */
export function installTools(name, packages, { node = process.execPath, scripts = false } = {}) {
  return cached(name, [packages, node, scripts], async (cwd) => {
    writeFileSync(join(cwd, "package.json"), JSON.stringify({ private: true, dependencies: packages }));
    const flags = ["--no-audit", "--no-fund", ...(scripts ? [] : ["--ignore-scripts"])];
    await execa("npm", ["install", ...flags], { cwd, env: { PATH: pathWith(node) } });
  });
}

/** Installs packages of conda-forge. Gives the folder with their programs. */
export async function installFromConda(name, packages, otherWay = "") {
  const folder = await cached(name, packages, async (empty) => {
    const flags = ["-y", "-q", "-p", join(empty, "env"), "--override-channels", "-c", "conda-forge"];
    const created = await execa("micromamba", ["create", ...flags, ...packages], { reject: false });
    if (created.failed)
      throw new Error(`${created.code === "ENOENT" ? `Install micromamba${otherWay}.\n` : ""}${created.message}`);
  });
  return join(folder, "env/bin");
}

let node24Path: Promise<string> | undefined;

/** The path of a Node 24 binary: CUEGATE_NODE24, or else conda-forge's build. */
export function node24() {
  node24Path ??= process.env.CUEGATE_NODE24
    ? Promise.resolve(process.env.CUEGATE_NODE24)
    : installFromConda("node", ["nodejs=24"], ", or set CUEGATE_NODE24 to a Node 24 binary").then((bin) =>
        join(bin, "node"),
      );
  return node24Path;
}

export function pathWith(node, ...folders) {
  return [dirname(node), ...folders, process.env.PATH].join(delimiter);
}

/** Call it before starting an outside program, so that a test run by hand cannot give it a network. */
export function assertIsolated() {
  const outside = Object.values(networkInterfaces())
    .flat()
    .filter(({ internal }) => !internal);
  if (outside.length > 0 || !process.env.CUEGATE_ISOLATED)
    throw new Error("Run this through `npm run test:system` or `test:models`.");
}
