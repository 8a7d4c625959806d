import type { Plan } from "../definition/plan.js";
import { type Machine, type Node, save, stateOf } from "./machine.js";
import type { Usage } from "./state.js";
import type { StepState } from "./step-state.js";
import type { Allowance } from "./task.js";

type Budget = NonNullable<Plan["budget"]>;

export function sumUsage(before: Usage | undefined, more: Usage): Usage {
  const hasCost = before?.usd !== undefined || more.usd !== undefined;
  return {
    inputTokens: (before?.inputTokens ?? 0) + more.inputTokens,
    outputTokens: (before?.outputTokens ?? 0) + more.outputTokens,
    usd: hasCost ? (before?.usd ?? 0) + (more.usd ?? 0) : undefined,
  };
}

/** What is left of each budget that a step spends from: the run's, and those of the child workflows around it. */
export function allowancesOf(machine: Machine, node: Node): Allowance[] {
  const { plan, run } = machine;
  const resumes = run.resumes ?? 0;
  const ofChildren = childrenAround(machine, node).flatMap(([{ key, round, usage }, { budget }]) =>
    budget ? [{ grant: `${resumes} ${key} ${round}`, ...leftOf(budget, usage) }] : [],
  );
  if (!plan.budget) return ofChildren;
  return [{ grant: `${resumes}`, ...leftOf(plan.budget, run.usage, run.forgiven) }, ...ofChildren];
}

/** Says which of the run's budgets is used up, if one is. */
export function budgetReached({ plan, run }: Machine): string | undefined {
  return plan.budget && usedUp(plan.budget, run.usage, run.forgiven);
}

/** The same for a step, which also spends from the budgets of the child workflows around it. */
export function budgetReachedAt(machine: Machine, node: Node): string | undefined {
  const ofChildren = childrenAround(machine, node).map(([state, { budget }]) => budget && usedUp(budget, state.usage));
  return budgetReached(machine) ?? ofChildren.find(Boolean);
}

/** Counts usage on each child workflow around a step. A resume starts those counts afresh. */
export function chargeChildren(machine: Machine, node: Node, usage: Usage): void {
  for (const [state] of childrenAround(machine, node))
    save(machine, Object.assign(state, { usage: sumUsage(state.usage, usage) }));
}

export function isUnderOnFailure({ frame: { steps, scope, owner } }: Node): boolean {
  return steps === scope.plan.onFailure || (owner !== undefined && isUnderOnFailure(owner));
}

function childrenAround(machine: Machine, { frame: { owner, scope } }: Node): [StepState, Plan][] {
  if (!owner) return [];
  const outer = childrenAround(machine, owner);
  return owner.step.kind === "workflow" ? [[stateOf(machine, owner), scope.plan], ...outer] : outer;
}

function usedUp(budget: Budget, usage: Usage | undefined, forgiven?: Usage): string | undefined {
  const { tokens = 1, usd = 1 } = leftOf(budget, usage, forgiven);
  if (tokens <= 0) return `the budget of ${budget.tokens} tokens is used up`;
  return usd <= 0 ? `the budget of ${budget.usd} USD is used up` : undefined;
}

export function leftOf({ tokens, usd }: Budget, usage: Usage | undefined, forgiven?: Usage): Budget {
  return {
    tokens: tokens === undefined ? undefined : tokens - tokensOf(usage) + tokensOf(forgiven),
    usd: usd === undefined ? undefined : usd - (usage?.usd ?? 0) + (forgiven?.usd ?? 0),
  };
}

function tokensOf(usage: Usage | undefined): number {
  return usage ? usage.inputTokens + usage.outputTokens : 0;
}
