// Installs the dependencies of a fresh clone, and again when the lock file or Node's major version changes.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const STAMP = "node_modules/.cuegate-set-up";
const [major, minor] = process.versions.node.split(".").map(Number);
if (!(major > 22 || (major === 22 && minor >= 13) || (major === 20 && minor >= 19))) {
  console.error(`Cuegate needs Node 22.13 or newer, or Node 20 from 20.19, and this is ${process.version}.`);
  process.exit(1);
}

function run(command) {
  const { status } = spawnSync(command, { shell: true, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const wanted = `${major} ${createHash("sha256").update(readFileSync("package-lock.json")).digest("hex")}`;
// `npm install` by hand records it too, through the prepare script.
if (process.argv.includes("--record")) {
  if (existsSync("node_modules")) writeFileSync(STAMP, wanted);
} else if (!existsSync(STAMP) || readFileSync(STAMP, "utf8") !== wanted) {
  console.error("Installing dependencies.");
  // Only the SQLite driver of Node 20 needs its install script.
  run("npm ci --include=dev --include=optional --ignore-scripts --no-audit --no-fund --loglevel=error");
  if (major === 20) run("node scripts/sqlite-for-node-20.mjs");
  writeFileSync(STAMP, wanted);
}
