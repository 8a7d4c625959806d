import type { AgentConfig, Price } from "../../config/sections.js";
import type { Usage } from "../../core/state.js";
import { flatten, type Plan } from "../../definition/plan.js";
import { agentsOf } from "./assignment.js";

/** Anthropic alone charges for writing to its cache, at this multiple of the price of input. */
const CACHE_WRITE_FACTOR = 1.25;
/** The ACP agents that state what each turn cost. */
const STATES_COST = /claude|opencode/i;

/** What a host's agent reports, or whether a server sends its usage, shows only once it has worked. */
export const COST_UNKNOWN = "The agent reported no cost, so this step did not count towards budget.usd.";

/** In dollars. The cached tokens are among the input tokens. */
export function costOf(
  { inputTokens, outputTokens }: Usage,
  price: Price,
  { cacheRead = 0, cacheWrite = 0 }: { cacheRead?: number; cacheWrite?: number } = {},
): number {
  const fresh = inputTokens - cacheRead - cacheWrite + cacheWrite * CACHE_WRITE_FACTOR;
  const input = fresh * price.input + cacheRead * (price.cachedInput ?? price.input);
  return (input + outputTokens * price.output) / 1_000_000;
}

/** Why `budget.usd` would not limit this agent, if it would not. */
export function whyUnpriced(name: string, agent: AgentConfig): string | undefined {
  const problem = `\`budget.usd\` cannot limit the agent "${name}"`;
  if ("command" in agent) return `${problem}, as a command reports no usage. Use another agent, or remove \`usd\`.`;
  const statesCost =
    "acp" in agent
      ? STATES_COST.test(agent.acp.join(" "))
      : /(^|\.)openrouter\.ai$/.test(agent.baseUrl ? new URL(agent.baseUrl).hostname : "");
  if (agent.price || statesCost) return undefined;
  return `${problem}, as its price is not known. Add its dollars for a million tokens under agents.${name} in cuegate.yaml, such as \`price: { input: 3, output: 15 }\` (0 for a free model), or use \`budget.tokens\`.`;
}

/** The price of an outside agent that reports only tokens. The built-in agent prices each request itself. */
export function priceToApply(agent: AgentConfig | undefined): Price | undefined {
  return agent && "acp" in agent && !STATES_COST.test(agent.acp.join(" ")) ? agent.price : undefined;
}

/** The agents whose steps count towards a `budget.usd`: that of their own workflow, or of one that calls it. */
export function agentsUnderCostLimit(root: Plan): string[] {
  const limited = new Set([root, ...Object.values(root.children)].filter(({ budget }) => budget?.usd !== undefined));
  for (const plan of limited) {
    for (const step of flatten([...plan.steps, ...plan.onFailure])) {
      const child = step.kind === "workflow" ? root.children[step.call] : undefined;
      if (child) limited.add(child);
    }
  }
  return [...limited].flatMap(agentsOf);
}
