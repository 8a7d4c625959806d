import { listsIn, type Plan, type Step, type SwitchStep } from "../definition/plan.js";
import type { Machine, Place } from "./machine.js";
import type { MapItems, StepState } from "./state.js";

export const itemPrefix = (mapKey: string, index: number): string => `${mapKey}[${index}]/`;
export const childPrefix = (stepKey: string): string => `${stepKey}/`;

/** Whether a key belongs to a step inside a map item or a child workflow. */
export const isNested = (key: string): boolean => key.includes("/");

export function itemCount(items: MapItems): number {
  return "range" in items ? items.range : "files" in items ? items.files.length : items.values.length;
}

export function chosenList(step: SwitchStep, { chosen }: StepState): Step[] | undefined {
  return chosen === undefined ? undefined : listsIn(step)[chosen];
}

export function childPlan(root: Plan, name: string): Plan {
  const child = Object.hasOwn(root.children, name) ? root.children[name] : undefined;
  if (!child) throw new Error(`the plan of "${root.name}" lacks its child workflow "${name}"`);
  return child;
}

/** The lists that a step holds in this run, each with its place. */
export function* listsUnder(machine: Machine, step: Step, place: Place): Generator<[Step[], Place]> {
  const key = place.prefix + step.id;
  if (step.kind === "switch") {
    for (const list of listsIn(step)) yield [list, place];
  } else if (step.kind === "map") {
    const items = machine.items.get(key);
    const total = items ? itemCount(items) : 0;
    for (let index = 0; index < total; index++) yield [step.do, { plan: place.plan, prefix: itemPrefix(key, index) }];
  } else if (step.kind === "workflow" && machine.steps.has(key)) {
    const inside = { plan: childPlan(machine.plan, step.call), prefix: childPrefix(key) };
    yield [inside.plan.steps, inside];
    yield [inside.plan.onFailure, inside];
  }
}

/** The states of the given steps and of all that they hold. */
export function* statesIn(machine: Machine, steps: Step[], place: Place): Generator<StepState> {
  for (const step of steps) {
    const state = machine.steps.get(place.prefix + step.id);
    if (state) yield state;
    for (const [list, inside] of listsUnder(machine, step, place)) yield* statesIn(machine, list, inside);
  }
}

/** The last finished step of a list that is not a gate or repeat, whose result stands for the list's. */
export function lastFinished(machine: Machine, steps: Step[], { prefix }: Place): StepState | undefined {
  const last = steps.findLast(
    ({ id, kind }) => kind !== "gate" && kind !== "repeat" && machine.steps.get(prefix + id)?.status === "done",
  );
  return last && machine.steps.get(prefix + last.id);
}
