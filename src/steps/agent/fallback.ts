import type { Config } from "../../config/config.js";
import type { StepActivity } from "../../core/activity.js";
import type { AgentStep } from "../../definition/plan.js";
import { messageOf } from "../../system/log.js";
import { blankedStart } from "../../system/redact.js";
import { MAX_TIMER_MS } from "../../system/timer-limit.js";
import { FinalFault, Outage } from "./agent-fault.js";
import type { Dialogue } from "./dialogue.js";

const ARGUMENTS_LENGTH = 300;
const RESULT_LENGTH = 200;

/** One agent's try at a step. */
export interface AgentTry {
  name: string;
  hasFallback: boolean;
  /** What to tell it of the work of an agent before it. */
  handover?: string;
  /** To be given all that it does. */
  watch(activity: StepActivity): void;
}

/** An agent, its fallback, that one's, and so on. Two agents may name each other. */
export function withFallbacks(name: string, agents: Config["agents"]): string[] {
  const names = new Set([name]);
  for (const one of names) {
    const agent = Object.hasOwn(agents, one) ? agents[one] : undefined;
    if (agent && "fallback" in agent && agent.fallback) names.add(agent.fallback);
  }
  return [...names];
}

/** How long to wait on a silent server. It leaves the fallback half of the step's time. */
export function patienceOf({ timeoutMs, idleTimeoutMs = MAX_TIMER_MS }: AgentStep): number {
  return Math.min(timeoutMs / 2, idleTimeoutMs, MAX_TIMER_MS);
}

/** Gives the step to each agent in turn, for as long as they are down. */
export async function tryInTurn<T>(
  names: string[],
  { notes, warnings }: Pick<Dialogue, "notes" | "warnings">,
  attempt: (agent: AgentTry) => Promise<T>,
  secrets: string[],
): Promise<T> {
  const startOf = (text: string, length: number): string => blankedStart(text, secrets, length);
  const calls = new Map<string, string>();
  const watch = (activity: StepActivity): void => {
    if (activity.type === "tool-call")
      calls.set(activity.id, `- ${activity.name} ${startOf(JSON.stringify(activity.input), ARGUMENTS_LENGTH)}`);
    if (activity.type === "tool-result")
      calls.set(
        activity.id,
        `${calls.get(activity.id)} gave ${JSON.stringify(startOf(activity.output, RESULT_LENGTH))}`,
      );
  };
  let outage: Outage | undefined;
  for (let index = 0; ; index++) {
    const [name = "", next] = names.slice(index);
    try {
      return await attempt({
        name,
        watch,
        hasFallback: next !== undefined,
        handover: calls.size > 0 ? handover([...calls.values()]) : undefined,
      });
    } catch (error) {
      if (error instanceof Outage && next !== undefined) {
        warnings.add(`The agent "${name}" stayed down, so "${next}" took the step.`);
        notes.add(`The agent "${name}" failed: ${error.message}`);
        outage ??= error;
      } else if (outage && (error instanceof Outage || error instanceof FinalFault)) {
        // The first agent may be back by the next attempt, however lasting its fallback's fault.
        throw new Error(`${outage.message} The fallback "${name}" failed too: ${messageOf(error)}`);
      } else throw error;
    }
  }
}

/** One provider's conversation cannot be sent to another, so the fallback is told in words what must not be repeated. */
function handover(calls: string[]): string {
  const intro =
    "Another agent began this task and was cut off. It had made these tool calls (shortened here). What they changed stands, so do not repeat any that changed or sent something:";
  return [intro, ...calls].join("\n");
}
