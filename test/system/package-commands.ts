import { join } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { cleanEnv } from "../support/home.js";
import { installs } from "./package.install.js";

/** Runs programs in the folder of one install, with its runtime. They are killed when the test ends. */
export function inInstall(name, { PATH }) {
  const cwd = join(installs, name);
  const command = join(cwd, "node_modules/.bin/cuegate");
  const run = (home, file, args, options = {}) => {
    const env = cleanEnv(home, { PATH, ...options.env });
    const child = execa(file, args, { cwd, extendEnv: false, reject: false, all: true, input: "", ...options, env });
    let output = "";
    child.all.on("data", (chunk) => (output += chunk));
    onTestFinished(async () => {
      child.kill("SIGKILL");
      await child;
    });
    return Object.assign(child, { output: () => output });
  };
  return { cwd, command, run, cuegate: (home, args, options) => run(home, command, args, options) };
}
