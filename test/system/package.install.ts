import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { node24, pathWith, toolCache } from "../support/isolated.js";

export const installs = join(toolCache, "installs");

/** Installs the working tree as a user would: from a tarball on this Node, and from a git URL on Node 24. */
export default async function install() {
  const source = join(installs, "source");
  rmSync(installs, { recursive: true, force: true });
  const { stdout } = await execa("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of stdout.split("\0").filter((one) => one && existsSync(one))) cpSync(file, join(source, file));
  const git = (...args) =>
    execa("git", ["-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args], { cwd: source });
  await git("init", "-q");
  await git("add", "-A");
  await git("commit", "-qm", "The working tree");
  await execa("npm", ["pack", "--pack-destination", installs]);
  const tarball = join(
    installs,
    readdirSync(installs).find((name) => name.endsWith(".tgz")),
  );
  const node = await node24();
  await Promise.all([
    installInto("packed", tarball, process.execPath),
    installInto("git", `git+file://${source}`, node),
  ]);
}

async function installInto(name, from, node) {
  const cwd = join(installs, name);
  mkdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ private: true, type: "module" }));
  // A native module that has to be compiled needs the headers of the Node that will load it. Unoptimised, it
  // compiles in a fifth of the time.
  const env = {
    PATH: pathWith(node),
    npm_config_nodedir: dirname(dirname(node)),
    JOBS: "max",
    CFLAGS: "-O0",
    CXXFLAGS: "-O0",
  };
  await execa("npm", ["install", "--no-audit", "--no-fund", from], { cwd, env });
}
