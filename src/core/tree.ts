import { flatten, listsIn, type Plan, type Step, type SwitchStep } from "../definition/plan.js";
import { type Machine, type Namespace, rulesFor } from "./machine.js";
import type { HeldList } from "./rules-port.js";
import type { MapItems } from "./state.js";
import type { StateOf, StepState } from "./step-state.js";

export const itemPrefix = (mapKey: string, index: number): string => `${mapKey}[${index}]/`;
export const childPrefix = (stepKey: string): string => `${stepKey}/`;

/** Whether a key belongs to a step inside a map item or a child workflow. */
export const isNested = (key: string): boolean => key.includes("/");

export function itemCount(items: MapItems): number {
  return "range" in items ? items.range : "files" in items ? items.files.length : items.values.length;
}

export function chosenList(step: SwitchStep, { chosen }: StateOf<"switch">): Step[] | undefined {
  return chosen === undefined ? undefined : listsIn(step)[chosen];
}

export function childPlan(root: Plan, name: string): Plan {
  const child = Object.hasOwn(root.children, name) ? root.children[name] : undefined;
  if (!child) throw new Error(`the plan of "${root.name}" lacks its child workflow "${name}"`);
  return child;
}

/** Whether a step is a wanted one or has one inside, in its child workflows too. */
export function holds(root: Plan, step: Step, isWanted: (step: Step) => boolean): boolean {
  return flatten([step]).some(
    (one) =>
      isWanted(one) ||
      (one.kind === "workflow" && childPlan(root, one.call).steps.some((inner) => holds(root, inner, isWanted))),
  );
}

/** The lists that a step holds in this run. */
export function listsUnder(machine: Machine, step: Step, namespace: Namespace): Iterable<HeldList> {
  return rulesFor(machine, step).container?.lists(machine, step, namespace) ?? [];
}

/** The states of the given steps and of all that they hold. */
export function* statesIn(machine: Machine, steps: Step[], namespace: Namespace): Generator<StepState> {
  for (const step of steps) {
    const state = machine.steps.get(namespace.prefix + step.id);
    if (state) yield state;
    for (const [list, inside] of listsUnder(machine, step, namespace)) yield* statesIn(machine, list, inside);
  }
}

/** The last finished step of a list that does more than steer the run. Its result stands for the list's. */
export function lastFinished(machine: Machine, steps: Step[], { prefix }: Namespace): StepState | undefined {
  const last = steps.findLast(
    (step) => !rulesFor(machine, step).steers && machine.steps.get(prefix + step.id)?.status === "done",
  );
  return last && machine.steps.get(prefix + last.id);
}

/** The place in the plan of the step with this key: `each[2]/review` is at `each/review`. */
export const withoutIndexes = (key: string): string => key.replace(/\[\d+\]/g, "");

/** Follows a key such as `each[3]/child/review` through maps and child workflows. */
export function stepAt(root: Plan, key: string): Step | undefined {
  let steps = [...root.steps, ...root.onFailure];
  let step: Step | undefined;
  for (const id of withoutIndexes(key).split("/")) {
    step = flatten(steps).find((one) => one.id === id);
    if (step?.kind === "workflow") {
      const child = childPlan(root, step.call);
      steps = [...child.steps, ...child.onFailure];
    } else {
      steps = step?.kind === "map" ? step.do : [];
    }
  }
  return step;
}
