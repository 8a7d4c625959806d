import type { ScriptStep } from "../../definition/plan.js";
import { shellOf } from "../../system/subprocess.js";
import type { Program } from "./sandbox.js";

/** The shell for a step, with the options that come before its command or file. */
export function shellFor({ shell }: Pick<ScriptStep, "shell">, env: Record<string, string>): Program {
  if (shell === undefined) return { file: shellOf(env), args: [] };
  const system = shellOf({ ...env, CUEGATE_SHELL: undefined });
  if (shell === "sh") return { file: system, args: [] };
  // Given a socket as its input, which is what Node's pipes are, bash would read ~/.bashrc.
  return { file: system.endsWith("bash.exe") ? system : "bash", args: ["--norc", "-o", "pipefail"] };
}
