import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { envOf, withFolder } from "./measure.mjs";

/** Calls an export of a file in `workloads/` in a new process on a home, so that its memory and warmth are its own. */
export async function inProcess(cuegate, home, file, name, ...args) {
  const url = pathToFileURL(join(dirname(fileURLToPath(import.meta.url)), "../workloads", file));
  const program = `console.log(JSON.stringify(await (await import("${url}")).${name}(...${JSON.stringify(args)}) ?? null)); process.exit()`;
  const env = envOf(home, { CUEGATE_LIBRARY: join(dirname(cuegate), "index.js"), CUEGATE_COMMAND: cuegate });
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program], { env });
  return JSON.parse(stdout);
}

export const inFreshHome = (cuegate, ...call) => withFolder({}, (home) => inProcess(cuegate, home, ...call));

/** Runs the built command, and throws unless it ends with one of the expected codes. */
export function command(cuegate, home, args, codes = [0]) {
  return new Promise((resolve, reject) => {
    const options = { env: envOf(home), maxBuffer: 2 ** 28 };
    const done = (error, stdout) =>
      codes.includes(error?.code ?? 0) ? resolve(stdout) : reject(error ?? new Error(`${args} succeeded`));
    execFile(process.execPath, cuegate ? [cuegate, ...args] : args, options, done).stdin.end();
  });
}
