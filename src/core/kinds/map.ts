import { misspeltItemField } from "../../definition/misspelt-fields.js";
import { type Json, MAX_MAP_ITEMS, type MapStep } from "../../definition/plan.js";
import { conclude, controlStep } from "../conclude.js";
import { fail, openFrame } from "../frame.js";
import { lookupIn } from "../lookup.js";
import {
  type Frame,
  type Machine,
  type Namespace,
  type Node,
  rulesFor,
  save,
  setTask,
  stateOf,
  taskBase,
} from "../machine.js";
import type { HeldList, StepRules } from "../rules-port.js";
import type { MapItems } from "../state.js";
import { hasPassed, outOf, type StepState, wasInterrupted } from "../step-state.js";
import { itemCount, itemPrefix, lastFinished, statesIn } from "../tree.js";
import { findClash, itemScope, keyOf, resolveItems } from "./map-items.js";

export const mapRules: StepRules<"map"> = {
  enter: controlStep(enterMap),
  receive(machine, node, _task, outcome) {
    if (outcome.ok) fixItems(machine, node, outcome.items ?? { files: [] });
    else fail(machine, node, outcome.error);
  },
  container: {
    lists: itemLists,
    enteredLists: (machine, step, namespace, { key }) =>
      machine.items.has(key)
        ? [...itemLists(machine, step, namespace)].filter(([, { prefix }]) => !isRejectedItem(machine, step, prefix))
        : undefined,
    closeFrame: closeItem,
  },
};

function* itemLists(machine: Machine, step: MapStep, { plan, prefix }: Namespace): Generator<HeldList> {
  const key = prefix + step.id;
  const items = machine.items.get(key);
  const total = items ? itemCount(items) : 0;
  for (let index = 0; index < total; index++) yield [step.do, { plan, prefix: itemPrefix(key, index) }];
}

const isRejectedItem = ({ steps }: Machine, map: MapStep, prefix: string): boolean =>
  map.do.map(({ id }) => steps.get(prefix + id)).some((state) => state?.isRejected && !state.closing);

function enterMap(machine: Machine, node: Node<"map">): void {
  const items = machine.items.get(node.key);
  if (items) {
    surveyItems(machine, node, items);
    return;
  }
  const found = resolveItems(node.step, lookupIn(machine, node.frame.scope));
  if ("error" in found) fail(machine, node, found.error);
  else if ("glob" in found) setTask(machine, { ...taskBase(machine, node), kind: "expand", glob: found.glob });
  else fixItems(machine, node, found);
}

function fixItems(machine: Machine, node: Node<"map">, items: MapItems): void {
  const total = itemCount(items);
  const problem =
    total > MAX_MAP_ITEMS
      ? `it has ${total} items, and the limit for a map is ${MAX_MAP_ITEMS}`
      : (misspeltItemField(node.step.do, withFields(items)) ?? findClash(machine, node, items));
  if (problem) {
    fail(machine, node, problem);
    return;
  }
  machine.items.set(node.key, items);
  machine.changes.items.set(node.key, items);
  surveyItems(machine, node, items);
}

const withFields = (items: MapItems): Json[] =>
  "values" in items ? items.values : "files" in items ? items.files : [];

/** Reopens the items that were begun, and counts them afresh as they close. The rest wait their turn. */
function surveyItems(machine: Machine, node: Node<"map">, items: MapItems): void {
  const state = stateOf(machine, node);
  const total = itemCount(items);
  const isFresh = state.count === undefined;
  state.count = { total, done: 0, failed: 0 };
  save(machine, state);
  node.unopened = [];
  for (let index = 0; index < total; index++) {
    if (!isFresh && isOverOrUnderWay(machine, node, index)) openItem(machine, node, index);
    else node.unopened.push(index);
  }
  node.unopened.reverse();
  if (total === 0) finishMap(machine, node);
  else if (node.unopened.length > 0) machine.maps.add(node);
}

/** An item between two steps is not: it waits its turn again, so a resume keeps to the map's `concurrency`. */
function isOverOrUnderWay(machine: Machine, node: Node<"map">, index: number): boolean {
  const prefix = itemPrefix(node.key, index);
  const states = node.step.do.map(({ id }) => machine.steps.get(prefix + id));
  return (
    states.every((state) => state && state.status !== "pending") ||
    states.some((state) => state && (state.status === "running" || state.waits || wasInterrupted(state)))
  );
}

/** Opens one more item of some map, taking the maps in turn. False when none has room. */
export function openNextItem(machine: Machine): boolean {
  for (const node of machine.maps) {
    if ((node.frames?.size ?? 0) >= (node.step.concurrency ?? Number.POSITIVE_INFINITY)) continue;
    const index = node.unopened?.pop();
    machine.maps.delete(node);
    if (index === undefined) continue;
    if (node.unopened?.length) machine.maps.add(node);
    openItem(machine, node, index);
    return true;
  }
  return false;
}

function openItem(machine: Machine, node: Node<"map">, index: number): void {
  openFrame(machine, node.step.do, itemScope(node, machine.items.get(node.key), index), node);
}

function closeItem(machine: Machine, node: Node<"map">, { failure, scope }: Frame): void {
  const state = stateOf(machine, node);
  const ending = failure ? "failed" : isRejectedItem(machine, node.step, scope.prefix) ? "rejected" : "done";
  if (state.count) state.count[ending] = (state.count[ending] ?? 0) + 1;
  save(machine, state);
  if (failure && !failure.item) {
    failure.item = {
      map: node.key,
      title: state.title,
      key: keyOf(scope.item),
      isTolerated: isTolerant(node) || undefined,
    };
    save(machine, failure);
  }
  if (failure && node.step.onError === "fail") {
    // Items in flight may finish, so that their work is kept for a resume.
    node.unopened = [];
    machine.maps.delete(node);
  }
  if (!node.frames?.size && !node.unopened?.length) finishMap(machine, node);
}

const isTolerant = (node: Node | undefined): boolean =>
  node !== undefined && (node.step.continuesOnError === true || isTolerant(node.frame.owner));

function finishMap(machine: Machine, node: Node<"map">): void {
  const { total = 0, done = 0, failed = 0 } = stateOf(machine, node).count ?? {};
  if (failed > 0 && (done === 0 || node.step.onError === "fail")) {
    const first = [...machine.failures.values()].find(({ step }) => step === node.key);
    fail(machine, node, `${failed} of ${total} items failed; the first was ${first?.key}: ${first?.error}`);
    return;
  }
  const outputs: Json[] = [];
  for (let index = 0; index < total; index++) {
    const prefix = itemPrefix(node.key, index);
    if (node.step.do.every(({ id }) => hasPassed(machine.steps.get(prefix + id)))) {
      outputs.push(itemValue(machine, node, index));
    }
  }
  conclude(machine, node, { result: JSON.stringify(outputs), exact: true, outputs });
}

function itemValue(machine: Machine, node: Node<"map">, index: number): Json {
  const { step, frame } = node;
  const prefix = itemPrefix(node.key, index);
  if (step.collect !== undefined) return collectedFrom(machine.steps.get(prefix + step.collect));
  const namespace = { plan: frame.scope.plan, prefix };
  // Gates and waits make nothing, so what passes through them is the item.
  if (step.do.every(({ kind }) => kind === "gate" || kind === "wait")) {
    return itemScope(node, machine.items.get(node.key), index).item?.value ?? null;
  }
  if (step.do.length === 1 && step.do[0]?.kind !== "switch")
    return collectedFrom(lastFinished(machine, step.do, namespace));
  const body = [...statesIn(machine, step.do, namespace)].filter(
    (state) => state.key === prefix + state.id && state.status === "done" && !rulesFor(machine, state).steers,
  );
  // A capability's receipt, such as a card's id, is not what the author declared as the item's outputs.
  const declared = body.findLast(
    ({ kind, outputs }) => outputs !== undefined && kind !== "capability" && kind !== "switch",
  );
  return collectedFrom(
    declared ?? body.findLast((state) => outOf(state) !== undefined) ?? lastFinished(machine, step.do, namespace),
  );
}

function collectedFrom(state: StepState | undefined): Json {
  return state ? (state.outputs ?? outOf(state) ?? state.result ?? null) : null;
}
