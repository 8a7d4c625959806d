import type { Machine } from "./machine.js";
import type { Usage } from "./state.js";

export function sumUsage(before: Usage | undefined, more: Usage): Usage {
  const hasCost = before?.usd !== undefined || more.usd !== undefined;
  return {
    inputTokens: (before?.inputTokens ?? 0) + more.inputTokens,
    outputTokens: (before?.outputTokens ?? 0) + more.outputTokens,
    usd: hasCost ? (before?.usd ?? 0) + (more.usd ?? 0) : undefined,
  };
}

export function remainingBudget({ plan, run }: Machine): { tokens?: number; usd?: number } | undefined {
  if (!plan.budget) return undefined;
  const { tokens, usd } = plan.budget;
  return {
    tokens: tokens === undefined ? undefined : tokens - tokensOf(run.usage) + tokensOf(run.forgiven),
    usd: usd === undefined ? undefined : usd - (run.usage?.usd ?? 0) + (run.forgiven?.usd ?? 0),
  };
}

/** Says which budget is used up, if one is. */
export function budgetReached(machine: Machine): string | undefined {
  const left = remainingBudget(machine);
  const { budget } = machine.plan;
  if (left?.tokens !== undefined && left.tokens <= 0) return `the budget of ${budget?.tokens} tokens is used up`;
  if (left?.usd !== undefined && left.usd <= 0) return `the budget of ${budget?.usd} USD is used up`;
  return undefined;
}

function tokensOf(usage: Usage | undefined): number {
  return usage ? usage.inputTokens + usage.outputTokens : 0;
}
