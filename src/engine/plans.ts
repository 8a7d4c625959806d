import { LRUCache } from "lru-cache";
import type { Plan } from "../definition/plan.js";
import { contentHash } from "../system/content-hash.js";
import { awaitedBy } from "./awaited-events.js";
import type { FrozenPlan, Store } from "./store-port.js";

const PLANS_KEPT = 200;

/** Frozen plans by content hash. Runs of one definition share one object, and one row. */
export class Plans {
  private readonly frozen = new WeakMap<Plan, FrozenPlan>();
  private readonly byHash = new LRUCache<string, Plan>({ max: PLANS_KEPT });

  constructor(private readonly store: Store) {}

  freeze(plan: Plan): FrozenPlan {
    let frozen = this.frozen.get(plan);
    if (!frozen) {
      // A run has no use for triggers, and a webhook's holds a secret.
      const children = Object.entries(plan.children).map(([name, child]) => [name, { ...child, triggers: [] }]);
      const planJson = JSON.stringify({ ...plan, triggers: [], children: Object.fromEntries(children) });
      frozen = { planHash: contentHash(planJson), planJson, awaited: awaitedBy(plan) };
      this.frozen.set(plan, frozen);
    }
    this.byHash.set(frozen.planHash, plan);
    return frozen;
  }

  async get(hash: string): Promise<Plan> {
    const plan = this.byHash.get(hash) ?? (await this.store.plan(hash));
    if (!plan) throw new Error(`the store has lost the plan ${hash}`);
    this.byHash.set(hash, plan);
    return plan;
  }
}
