import { flatten, type Json, type Reference } from "../definition/plan.js";
import { dig, type Lookup } from "../definition/render.js";
import { upstreamOf } from "./graph.js";
import type { Machine, Node, Scope } from "./machine.js";
import type { StepState, Trigger } from "./state.js";

export function lookupIn(machine: Machine, scope: Scope): Lookup {
  return ({ root, path }: Reference) => {
    switch (root) {
      case "input":
        return dig(scope.inputs, path);
      case "config":
        return dig(scope.plan.config, path);
      case "item":
        return dig(path.length > 0 && scope.item?.file ? scope.item.file : scope.item?.value, path);
      case "trigger":
        return triggerValue(machine.run.trigger, path);
      case "run":
        return path[0] === "error" ? firstError(machine) : dig({ id: machine.run.id }, path);
      case "steps":
        return fieldOf(findState(machine, scope, path[0] ?? ""), path.slice(1));
    }
  };
}

function firstError({ steps }: Machine): string | undefined {
  const failed = [...steps.values()].filter(({ status }) => status === "failed");
  const [first] = failed.sort((a, b) => (a.finishedAt ?? 0) - (b.finishedAt ?? 0));
  return first && `${first.key}: ${first.error}`;
}

/** Ids are unique in a workflow, so a step is either in this map item or outside all maps. */
export function findState(machine: Machine, scope: Scope, id: string): StepState | undefined {
  return machine.steps.get(scope.prefix + id) ?? machine.steps.get(scope.workflowPrefix + id);
}

function fieldOf(state: StepState | undefined, path: string[]): Json | undefined {
  if (!state || (state.status !== "done" && !state.loops)) return undefined;
  const [field] = path;
  if (field === "result") return state.result;
  if (field === "outputs") return dig(state.outputs, path) ?? dig(state.outputs, path.slice(1));
  return dig(state.outputs, path);
}

export function triggerValue({ user, depth: _, ...fields }: Trigger, path: string[]): Json | undefined {
  return dig({ ...fields, user: user?.id } as Json, path);
}

/** The finished steps that a node waits for at each level of its workflow, and the gates that have given feedback. */
export function upstreamStates(machine: Machine, node: Node): StepState[] {
  const { scope } = node.frame;
  const found = new Set<StepState>();
  for (let at: Node | undefined = node; at?.frame.scope.workflowPrefix === scope.workflowPrefix; at = at.frame.owner) {
    for (const step of flatten(upstreamOf(at.frame.steps, at.step))) {
      const state = findState(machine, at.frame.scope, step.id);
      if (state?.status === "done") found.add(state);
    }
  }
  const isAftermath = flatten(scope.plan.onFailure).includes(node.step);
  for (const step of flatten(scope.plan.steps)) {
    const mayLoop = step.kind === "gate" || step.kind === "repeat";
    const state = mayLoop || isAftermath ? findState(machine, scope, step.id) : undefined;
    if (state?.loops || (isAftermath && state?.status === "done")) found.add(state);
  }
  return [...found];
}
