import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { installTools, node24, pathWith, toolCache } from "../support/isolated.js";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));

export const installs = join(toolCache, "installs");
export const tarball = join(installs, `cuegate-${version}.tgz`);
export const POSTGRES_PACKAGES = ["pg@8", "graphile-worker@0.17"];

/** As on a machine that has no compiler, and cannot reach the SQLite driver's downloads. */
export const NO_BINARY = {
  CC: "no-compiler",
  CXX: "no-compiler",
  npm_config_better_sqlite3_binary_host: "http://127.0.0.1:1",
  npm_config_nodedir: dirname(dirname(process.execPath)),
};

/** The Node that runs the tests with its own npm, and Node 24 with npm 12, which runs no install script. */
export async function runtimes() {
  const node = await node24();
  const npm12 = join(await installTools("npm", { npm: "12.2.3" }, { node }), "node_modules/.bin");
  return [
    { name: "this-node", node: process.execPath, PATH: pathWith(process.execPath) },
    { name: "node-24", node, PATH: `${npm12}:${pathWith(node)}` },
  ];
}

/** Installs the working tree in each way that the README gives, on each runtime, with no compiler. */
export default async function install() {
  rmSync(installs, { recursive: true, force: true });
  const source = await commitWorkingTree();
  const download = {
    ...NO_BINARY,
    npm_config_prefer_offline: "true",
    npm_config_better_sqlite3_local_prebuilds: await packSqliteBinary(),
  };
  const all = await runtimes();
  const npm = (cwd, { PATH }, args, env = download) => execa("npm", args, { cwd, env: { ...env, PATH } });
  const add = (name, runtime, args, env = download) => {
    const cwd = join(installs, name);
    mkdirSync(cwd, { recursive: true });
    if (!existsSync(join(cwd, "package.json"))) writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
    return npm(cwd, runtime, ["install", "--no-audit", "--no-fund", ...args], env);
  };

  const fromGit = (runtime) => add(`git-${runtime.name}`, runtime, ["--allow-git=root", `git+file://${source}`]);
  const clone = async (runtime) => {
    const folder = join(installs, `clone-${runtime.name}`);
    await execa("git", ["clone", "-q", source, folder]);
    await npm(folder, runtime, ["run", "package"]);
    return folder;
  };
  const [packed] = await Promise.all(all.map(clone));
  cpSync(join(packed, `cuegate-${version}.tgz`), tarball);

  const fromTarball = async (runtime) => {
    await add(`tarball-${runtime.name}`, runtime, [tarball]);
    await add(`tarball-${runtime.name}`, runtime, POSTGRES_PACKAGES);
  };
  const globally = ["install", "--global", "--prefix", join(installs, "global"), tarball];
  await Promise.all([
    ...all.map(fromGit),
    ...all.map(fromTarball),
    npm(installs, all[0], globally),
    add("no-binary", all[0], [tarball], NO_BINARY),
  ]);
}

async function commitWorkingTree() {
  const cwd = join(installs, "source");
  const { stdout } = await execa("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of stdout.split("\0").filter((one) => one && existsSync(one))) cpSync(file, join(cwd, file));
  const git = (...args) =>
    execa("git", ["-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args], { cwd });
  await git("init", "-q");
  await git("add", "-A");
  await git("commit", "-qm", "The working tree");
  return cwd;
}

/** Node 20's download, made from this clone's binary, in a folder where the driver's install script looks first. */
async function packSqliteBinary() {
  const folder = join(installs, "downloads");
  mkdirSync(folder);
  if (!process.version.startsWith("v20.")) return folder;
  const cwd = "node_modules/better-sqlite3";
  const driver = JSON.parse(readFileSync(join(cwd, "package.json"), "utf8"));
  const name = `better-sqlite3-v${driver.version}-node-v${process.versions.modules}-${process.platform}-${process.arch}`;
  await execa("tar", ["czhf", join(folder, `${name}.tar.gz`), "build/Release/better_sqlite3.node"], { cwd });
  return folder;
}
