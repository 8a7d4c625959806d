import type { Run } from "../core/state.js";
import { childPlan } from "../core/tree.js";
import type { Gate } from "../core/wait.js";
import { flatten, type GateStep, type Plan, type Step } from "../definition/plan.js";
import type { RunHeader } from "../engine/store-port.js";
import type { Backend } from "./backend.js";

/** Whom a gate is for. */
export interface GateRules extends Pick<Gate, "approvers" | "barred"> {
  /** The conversations that its card is addressed to by name. */
  to: string[];
}

/** A run does what its frozen plan says, but who has access is up to today's file, for as long as that loads. */
export async function currentPlan({ catalog, store }: Backend, header: RunHeader): Promise<Plan | undefined> {
  return catalog.find(header.run.workflow)?.plan ?? (await store.plan(header.planHash));
}

/** From the gate's step in today's file. If the step is gone from it, the rules that the gate opened with stand. */
export async function gateRules({ catalog, store }: Backend, header: RunHeader, gate: Gate): Promise<GateRules> {
  const step = gateStep(catalog.find(gate.workflow)?.plan, gate.step);
  if (step) return { approvers: step.approvers, barred: barredBy(step, header.run), to: step.to ?? [] };
  const frozen = gateStep(await store.plan(header.planHash), gate.step);
  return { approvers: gate.approvers, barred: gate.barred, to: frozen?.to ?? [] };
}

function barredBy({ notInitiator }: GateStep, { trigger }: Run): string | undefined {
  return notInitiator ? (trigger.user?.id ?? "") : undefined;
}

/** Follows a key such as `each[3]/child/review` through maps and child workflows. */
function gateStep(root: Plan | undefined, key: string): GateStep | undefined {
  if (!root) return undefined;
  let plan = root;
  let steps = [...plan.steps, ...plan.onFailure];
  let step: Step | undefined;
  for (const id of key.replace(/\[\d+\]/g, "").split("/")) {
    step = flatten(steps).find((one) => one.id === id);
    if (step?.kind === "workflow") {
      plan = childPlan(plan, step.call);
      steps = [...plan.steps, ...plan.onFailure];
    } else {
      steps = step?.kind === "map" ? step.do : [];
    }
  }
  return step?.kind === "gate" ? step : undefined;
}
