import { PERMISSION_WORDS } from "../chat/words/permissions.js";
import type { Permission, Question, Wait } from "../core/wait.js";
import { indent, inert, paint } from "./output.js";

export type AgentWait = Permission | Question;

export const isAgentWait = (wait: Wait): wait is AgentWait => wait.kind === "permission" || wait.kind === "question";

/** All of what an agent asks. */
export function agentWaitText(wait: AgentWait): string {
  const heading = paint("bold", inert(`${wait.step} asks${wait.kind === "permission" ? " for permission" : ""}`));
  if (wait.kind === "question") {
    return `${heading}\n${indent(inert([wait.question, ...wait.options.map((option) => `- ${option}`)].join("\n")))}`;
  }
  const covered = PERMISSION_WORDS.en.allowedForRun(wait.scope ?? { calls: "same" });
  const terms = wait.isForAdmins ? `No sandbox would hold this. ${covered}` : covered;
  return `${heading}\n${indent(inert(wait.request))}\n${paint("dim", inert(terms))}`;
}

/** The same, with the commands that answer it. */
export function agentWaitWithCommands(wait: AgentWait): string {
  const { run, token, step } = wait;
  const commands =
    wait.kind === "question"
      ? [`cuegate tell ${run} --step '${step}' "your answer"`]
      : [`cuegate allow ${run} --request=${token} [--for-run]`, `cuegate deny ${run} --request=${token}`];
  return `${agentWaitText(wait)}\n${indent(inert(commands.join("\n")))}`;
}
