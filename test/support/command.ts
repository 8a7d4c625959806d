import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { cleanEnv } from "./home.js";

export const builtFolder = fileURLToPath(new URL(`../../${process.env.CUEGATE_BUILD ?? "dist"}`, import.meta.url));
export const builtCommand = `${builtFolder}/cli.cjs`;

/**
 * Starts the built command. Await it for `{ exitCode, stdout, stderr }`; meanwhile `.output()` is all that it has
 * printed. It is killed when the test ends.
 */
export function cuegate(home, args, { env = {}, ...options } = {}) {
  const child = execa(process.execPath, [builtCommand, ...args], {
    env: cleanEnv(home, env),
    extendEnv: false,
    reject: false,
    cwd: home,
    ...("input" in options ? {} : { stdin: "ignore" }),
    ...options,
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => (output += chunk));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await child;
  });
  return Object.assign(child, { output: () => output });
}

/** Runs a command with `--json` and gives its value. */
export async function cuegateJson(home, args, options) {
  const { stdout, stderr } = await cuegate(home, [...args, "--json"], options);
  if (stdout === "") throw new Error(`cuegate ${args.join(" ")} printed no JSON: ${stderr}`);
  return JSON.parse(stdout);
}
