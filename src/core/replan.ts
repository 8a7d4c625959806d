import { flatten, type Json, listsIn, type Plan, type Step } from "../definition/plan.js";
import { dig, referencesIn } from "../definition/render.js";
import { type Machine, type Namespace, remove, save } from "./machine.js";
import { supersede } from "./rewind.js";
import { childPlan, listsUnder } from "./tree.js";

/** How a step is shown, timed and retried. What it has already given does not depend on these. */
const INCIDENTAL = ["phase", "observe", "timeoutMs", "idleTimeoutMs", "retries", "idempotent", "concurrency"];
/** These hold steps, which are compared one by one. */
const LISTS = ["do", "steps", "default", "onReject", "onTimeout"];

/** Moves a run to an edited plan. Each step that the edit has changed is left pending, for a resume to take up. */
export function replan(machine: Machine, edited: Plan): void {
  const top = { plan: machine.plan, prefix: "" };
  for (const step of machine.plan.onFailure) forget(machine, step, top, edited);
  outdate(machine, machine.plan.steps, top, edited, edited);
  machine.plan = edited;
}

/** `plan` is the edited form of the workflow that the steps are written in, and `root` that of the run's. */
function outdate(machine: Machine, steps: Step[], namespace: Namespace, plan: Plan, root: Plan): void {
  const counterparts = new Map(flatten([...plan.steps, ...plan.onFailure]).map((step) => [step.id, step]));
  for (const step of steps) {
    const counterpart = counterparts.get(step.id);
    const isSame =
      counterpart &&
      fingerprint(step, namespace.plan, machine.plan) === fingerprint(counterpart, plan, root) &&
      heldBy(step, machine.plan).every((id) => heldBy(counterpart, root).includes(id));
    if (!isSame) {
      forget(machine, step, namespace, plan);
      continue;
    }
    const inner = step.kind === "workflow" ? childPlan(root, step.call) : plan;
    for (const [list, inside] of listsUnder(machine, step, namespace)) outdate(machine, list, inside, inner, root);
  }
}

/** A step that is still in the plan keeps its count of rounds, so that no old card or attempt passes for a new one. */
function forget(machine: Machine, step: Step, namespace: Namespace, edited: Plan): void {
  const all = flatten([...edited.steps, ...edited.onFailure]);
  supersede(machine, step, namespace);
  for (const { id } of flatten([step])) {
    const state = machine.steps.get(namespace.prefix + id);
    const kind = all.find((one) => one.id === id)?.kind;
    if (!state || kind === state.kind) continue;
    const { key, round, resumed } = state;
    if (kind) save(machine, { key, id, kind, status: "pending", round, resumed, attempt: 0 });
    else remove(machine, state.key);
  }
}

/** Where each step that a step holds stands. One that has been taken out leaves no trace in any other. */
function heldBy(step: Step, root: Plan): string[] {
  const lists = step.kind === "workflow" ? [childPlan(root, step.call).steps] : listsIn(step);
  return lists.flatMap((list, index) => list.map(({ id }) => `${index} ${id}`));
}

const fingerprints = new WeakMap<Step, string>();

/** All that a step's result depends on, but for the results of other steps. A map asks for it once for each item. */
function fingerprint(step: Step, plan: Plan, root: Plan): string {
  const known = fingerprints.get(step);
  if (known !== undefined) return known;
  const isShown = step.kind === "gate" || step.kind === "ask";
  const leftOut = [...INCIDENTAL, ...LISTS, ...(isShown ? [] : ["title"])];
  const own = (fields: object): object =>
    Object.fromEntries(Object.entries(fields).filter(([name]) => !leftOut.includes(name)));
  const parts = [
    own(step.kind === "switch" ? { ...step, cases: step.cases.map(own) } : step),
    around(step, plan, root),
  ];
  const constants = referencesIn(parts).flatMap((one): Json[] =>
    one.root === "config" ? [dig(plan.config, one.path) ?? null] : [],
  );
  // A plan that was stored may list a step's fields in another order than one that has just been compiled.
  const text = JSON.stringify([parts, constants], (_, value) =>
    value && typeof value === "object" && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
  fingerprints.set(step, text);
  return text;
}

/** What reaches a step from elsewhere in its file. */
function around(step: Step, plan: Plan, root: Plan): unknown {
  switch (step.kind) {
    case "agent":
      return [plan.guidance, plan.agent, step.role !== undefined && [plan.roles[step.role], plan.skills]];
    case "script":
      return plan.config;
    case "workflow": {
      const { inputs, result } = childPlan(root, step.call);
      return [inputs, result];
    }
    default:
      return undefined;
  }
}
