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
  const script = 'found=$(command -v "$PROGRAM") && test -x "$found" && echo "$found"';
  const options = { cwd: config.home, env: { ...config.childEnv, ...env, PROGRAM: file }, signal };
  const { stdout, failure } = await runToEnd({ script }, options);
  if (failure) throw unstartable(file, "was not found", `agents.${name}.command`);
  return `${stdout.trim()} is installed`;
}
