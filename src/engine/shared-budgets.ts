import { leftOf } from "../core/budget.js";
import type { Usage } from "../core/state.js";
import type { Allowance } from "../core/task.js";

/** One attempt's access to the budgets that it spends from. */
export interface BudgetShare {
  /** Counts at once, for every attempt in flight. */
  spend(usage: Usage): void;
  isUsedUp(): boolean;
}

/**
 * What is left of a run's budgets, request by request. The scheduler hears of usage only when an attempt ends, so
 * attempts that run at once would each spend all that was left when they began.
 */
export class SharedBudgets {
  private readonly left = new Map<string, Allowance>();

  /** Only the first task's figure for a grant is taken: a later one's lacks what those in flight have spent. */
  shareOf(allowances: Allowance[] = []): BudgetShare {
    const shared = allowances.map((allowance) => {
      const known = this.left.get(allowance.grant) ?? { ...allowance };
      this.left.set(known.grant, known);
      return known;
    });
    return {
      spend(usage) {
        for (const allowance of shared) Object.assign(allowance, leftOf(allowance, usage));
      },
      isUsedUp: () => shared.some(({ tokens = 1, usd = 1 }) => tokens <= 0 || usd <= 0),
    };
  }
}
