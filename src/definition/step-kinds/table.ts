import { listsIn, type Step } from "../plan.js";
import { agentKind } from "./agent.js";
import { askKind } from "./ask.js";
import { capabilityKind } from "./capability.js";
import { gateKind } from "./gate.js";
import { mapKind } from "./map.js";
import { repeatKind } from "./repeat.js";
import { scriptKind } from "./script.js";
import type { OutputFields, OutputScope, StepKind, StepList } from "./step-kind-port.js";
import { switchKind } from "./switch.js";
import { waitKind } from "./wait.js";
import { workflowKind } from "./workflow.js";

/** A kind that is in `Step` and not here is a type error. */
export const STEP_KINDS: { [K in Step["kind"]]: StepKind<Extract<Step, { kind: K }>> } = {
  agent: agentKind,
  script: scriptKind,
  capability: capabilityKind,
  map: mapKind,
  switch: switchKind,
  gate: gateKind,
  ask: askKind,
  wait: waitKind,
  repeat: repeatKind,
  workflow: workflowKind,
};

export function kindOf({ kind }: Pick<Step, "kind">): StepKind {
  return STEP_KINDS[kind];
}

/** The lists that a step holds, as a graph draws them. Undefined for a kind that holds none. */
export function drawnLists(step: Step): StepList[] | undefined {
  const lists = listsIn(step);
  const branches = kindOf(step).branches?.(step);
  if (lists.length === 0) return undefined;
  const all = lists.map((steps, index) => ({ branch: branches?.[index], steps }));
  return branches ? all.filter(({ branch }) => branch !== undefined) : all;
}

export function outputsOf(step: Step, known: Omit<OutputScope, "outputsOfList">): OutputFields {
  const outputsOfList = (steps: Step[]): OutputFields => {
    const last = steps.findLast((one) => !kindOf(one).isPassedOverForResult);
    return last ? outputsOf(last, known) : {};
  };
  return kindOf(step).outputs(step, { ...known, outputsOfList });
}
