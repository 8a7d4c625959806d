// Downloads the SQLite driver's binary for Node 20, or else compiles it. Later Nodes have theirs from npm.
import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";

const cwd = "node_modules/better-sqlite3";
const requireAsDriver = createRequire(new URL(`../${cwd}/package.json`, import.meta.url));
if (spawnSync(process.execPath, [requireAsDriver.resolve("prebuild-install/bin.js")], { cwd }).status === 0)
  process.exit(0);

console.error("SQLite's binary for Node 20 could not be downloaded from GitHub, so it has to be compiled.");
// On Windows node-gyp finds Visual Studio by itself, and says what is missing.
const { PYTHON = "python3", MAKE = "make", CXX = "g++" } = process.env;
const tools = process.platform === "win32" ? [] : [PYTHON, MAKE, CXX];
const missing = tools.filter((tool) => spawnSync(`${tool} --version`, { shell: true }).status !== 0);
if (missing.length > 0) {
  console.error(`That needs Python 3, make and a C++ compiler. Missing here: ${missing.join(", ")}.
Install them (on Debian: sudo apt-get install python3 build-essential), or use Node 22.13 or newer, which needs none.`);
  process.exit(1);
}

console.error("This takes about two minutes.");
const { status } = spawnSync("npm rebuild better-sqlite3 --loglevel=error", {
  shell: true,
  stdio: "inherit",
  env: { ...process.env, JOBS: "max", npm_config_build_from_source: "true" },
});
process.exit(status ?? 1);
