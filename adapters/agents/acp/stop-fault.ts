import { FinalFault } from "../../../src/steps/agent/agent-fault.js";

/** The error for a turn that did not end with an answer. */
export function stopFault(agent: string, reason: string): Error {
  switch (reason) {
    case "max_tokens":
      return new Error(`the reply of ${agent} was cut off at its output limit. Ask for less, or split the step.`);
    case "max_turn_requests":
      return new Error(`${agent} reached its limit of requests in one turn. Narrow the task, or split the step.`);
    case "refusal":
      return new FinalFault(`${agent} refused the task. Reword the prompt, or use another agent.`);
    case "cancelled":
      return new Error(
        `${agent} gave up its turn, as some do when a request is denied. List what it needs under the role's \`tools\`.`,
      );
    default:
      return new Error(`${agent} stopped for a reason that ACP does not know (${reason}). Try another version of it.`);
  }
}
