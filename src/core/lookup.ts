import { ENDING_FIELDS, flatten, type Json, type Reference, type Step } from "../definition/plan.js";
import { dig, type Lookup, referencesIn } from "../definition/render.js";
import { upstreamOf } from "./graph.js";
import { type Machine, type Node, type Scope, stateOf } from "./machine.js";
import { branchOf, type Run, type Trigger } from "./state.js";
import { hasFailed, hasPassed, loopsOf, type StepState } from "./step-state.js";
import type { SettledValue, UpstreamValue, Values } from "./task.js";

/** Reads references from a task's own copy of their values. */
export function lookupOf({ run, values }: { run: Run; values: Values }): Lookup {
  const step = (id: string): SettledValue | undefined =>
    Object.hasOwn(values.steps, id) ? values.steps[id] : undefined;
  return (reference) => resolve(reference, run, values, { step, error: () => values.error });
}

/** Reads references from the run as it is now. */
export function lookupIn(machine: Machine, scope: Scope): Lookup {
  const values = { ...scope, config: scope.plan.config };
  const step = (id: string): SettledValue | undefined => valueIn(machine, scope, id);
  return (reference) => resolve(reference, machine.run, values, { step, error: () => firstError(machine, scope) });
}

function resolve(
  { root, path }: Reference,
  run: Run,
  { inputs, config, item, runKey }: Pick<Values, "inputs" | "config" | "item" | "runKey">,
  progress: { step(id: string): SettledValue | undefined; error(): string | undefined },
): Json | undefined {
  switch (root) {
    case "input":
      return dig(inputs, path);
    case "config":
      return dig(config, path);
    case "item":
      return dig(path.length > 0 && item?.file ? item.file : item?.value, path);
    case "trigger":
      return triggerValue(run.trigger, path);
    case "run":
      return path[0] === "error" ? progress.error() : dig({ id: run.id, key: runKey }, path);
    case "repo":
      return run.checkout && dig({ ...run.checkout, branch: branchOf(run) }, path);
    case "steps":
      return fieldOf(progress.step(path[0] ?? ""), path.slice(1));
    case "secret":
      // The one capability that may have it reads it from the config, so that no task holds it.
      return undefined;
  }
}

function fieldOf(value: SettledValue | undefined, path: string[]): Json | undefined {
  const [field] = path;
  if (field === "result") return value?.result;
  if (field === ENDING_FIELDS.status) return dig(value?.outputs, ["status"]) ?? value?.status;
  if (field === ENDING_FIELDS.told) return value?.told;
  if (field === ENDING_FIELDS.error) return dig(value?.outputs, ["error"]) ?? value?.error;
  if (field === "outputs") return dig(value?.outputs, path) ?? dig(value?.outputs, path.slice(1));
  return dig(value?.outputs, path);
}

export function triggerValue({ user, depth: _, ...fields }: Trigger, path: string[]): Json | undefined {
  return dig({ ...fields, user: user?.id } as Json, path);
}

/** A child hears of its own failure, since other items of a map may have failed before it. */
function firstError({ run, steps }: Machine, { workflowPrefix }: Scope): string | undefined {
  if (run.isOverBudget) return run.error;
  const failed = [...steps.values()].filter((state) => hasFailed(state) && state.key.startsWith(workflowPrefix));
  const [first] = failed.sort((a, b) => (a.finishedAt ?? 0) - (b.finishedAt ?? 0));
  return first && `${first.key}: ${first.error}`;
}

/** Ids are unique in a workflow, so a step is either in this map item or outside all maps. */
export function findState(machine: Machine, scope: Scope, id: string): StepState | undefined {
  return machine.steps.get(scope.prefix + id) ?? machine.steps.get(scope.workflowPrefix + id);
}

/** What a step has to give: all of it once it is done, and its feedback once it has sent the run back. */
export function valueIn(machine: Machine, scope: Scope, id: string): SettledValue | undefined {
  const state = findState(machine, scope, id);
  return state && settledValue(state);
}

function settledValue(state: StepState): SettledValue {
  const { status, error, result, exact, outputs, conversation } = state;
  // A gate that was turned down has not finished while its steps for that case run.
  const hasValue = status === "done" || loopsOf(state) > 0 || ("gate" in state && state.gate !== undefined);
  const told = toldOf(state);
  return hasValue ? { status, result, exact, outputs, conversation, told } : { status, error, told };
}

function toldOf(state: StepState): string[] | undefined {
  if (state.kind !== "agent" || !(state.told || state.answered)) return undefined;
  return [...(state.told ?? []).map(({ text }) => text), ...(state.answered ?? [])];
}

/** Copies what a node's references stand for. Texts are shared and not copied, however long they are. */
export function valuesFor(machine: Machine, { step, frame: { scope } }: Node): Values {
  const { inputs, runKey, item, plan } = scope;
  const steps = stepsNamedBy(step).flatMap((id) => {
    const value = valueIn(machine, scope, id);
    return value ? [[id, value] as const] : [];
  });
  const error = isCleanUp(scope, step) ? firstError(machine, scope) : undefined;
  return { inputs, config: plan.config, runKey, item, error, steps: Object.fromEntries(steps) };
}

const isCleanUp = ({ plan }: Scope, step: Step): boolean => flatten(plan.onFailure).includes(step);

const namedSteps = new WeakMap<Step, string[]>();

function stepsNamedBy(step: Step): string[] {
  const ids =
    namedSteps.get(step) ?? referencesIn(step).flatMap(({ root, path: [id] }) => (root === "steps" && id) || []);
  namedSteps.set(step, ids);
  return ids;
}

/** The finished steps that a node waits for at each level of its workflow, and the gates that have given feedback. */
export function upstreamValues(machine: Machine, node: Node): UpstreamValue[] {
  const { scope } = node.frame;
  const found = new Set<StepState>();
  for (let at: Node | undefined = node; at?.frame.scope.workflowPrefix === scope.workflowPrefix; at = at.frame.owner) {
    if (at !== node && at.step.kind === "gate") found.add(stateOf(machine, at));
    for (const step of flatten(upstreamOf(at.frame.steps, at.step))) {
      const state = findState(machine, at.frame.scope, step.id);
      if (state && hasPassed(state)) found.add(state);
    }
  }
  const seesAll = isCleanUp(scope, node.step);
  for (const step of flatten(scope.plan.steps)) {
    const state = findState(machine, scope, step.id);
    if (state && (loopsOf(state) > 0 || (seesAll && state.status !== "pending"))) found.add(state);
  }
  return [...found].map((state) => ({ id: state.id, ...settledValue(state) }));
}
