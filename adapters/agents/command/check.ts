import type { Config } from "../../../src/config/config.js";
import { runToEnd } from "../../../src/system/run-to-end.js";
import { unstartable } from "../program.js";
import type { CommandConfig } from "./command-agent.js";

/** Only finds the program: running it would cost a request, or worse. */
export async function checkCommand(
  name: string,
  { command, env }: CommandConfig,
  config: Config,
  signal: AbortSignal,
): Promise<string> {
  const [file = ""] = command;
  // Not `command -v`, which gives a shell's built-in, such as `echo`, in place of the program of that name.
  const script = `case $PROGRAM in */*) set -- "$PROGRAM" ;; *) set -f; IFS=:; for folder in $PATH; do set -- "$@" "\${folder:-.}/$PROGRAM"; done ;; esac
for found; do test -f "$found" && test -x "$found" && echo "$found" && exit; done; exit 1`;
  const options = { cwd: config.home, env: { ...config.childEnv, ...env, PROGRAM: file }, signal };
  const { stdout, failure } = await runToEnd({ script }, options);
  if (failure) throw unstartable(file, "was not found", `agents.${name}.command`);
  return `${stdout.trim()} is installed`;
}
