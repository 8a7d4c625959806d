import type { Step } from "../definition/plan.js";

/** A list of steps, with its edges indexed both ways. */
export interface Graph {
  byId: Map<string, Step>;
  dependents: Map<string, Step[]>;
}

const graphs = new WeakMap<Step[], Graph>();

export function graphOf(steps: Step[]): Graph {
  let graph = graphs.get(steps);
  if (!graph) {
    graph = {
      byId: new Map(steps.map((step) => [step.id, step])),
      dependents: new Map(steps.map((step) => [step.id, []])),
    };
    for (const step of steps) for (const need of step.needs) graph.dependents.get(need)?.push(step);
    graphs.set(steps, graph);
  }
  return graph;
}

/** A step and all that wait for it, directly or not. */
export function withDownstream(steps: Step[], start: Step): Set<Step> {
  const { dependents } = graphOf(steps);
  const found = new Set([start]);
  for (const step of found) for (const dependent of dependents.get(step.id) ?? []) found.add(dependent);
  return found;
}

/** All that a step waits for, directly or not. */
export function upstreamOf(steps: Step[], start: Step): Step[] {
  const { byId } = graphOf(steps);
  const ids = new Set(start.needs);
  for (const id of ids) for (const need of byId.get(id)?.needs ?? []) ids.add(need);
  return steps.filter((step) => ids.has(step.id));
}

/** The steps, each after all that it needs. */
export function inDependencyOrder(steps: Step[]): Step[] {
  const { dependents } = graphOf(steps);
  const unmet = new Map(steps.map((step) => [step, step.needs.length]));
  const ordered = steps.filter((step) => step.needs.length === 0);
  for (const step of ordered) {
    for (const dependent of dependents.get(step.id) ?? []) {
      const left = (unmet.get(dependent) ?? 0) - 1;
      unmet.set(dependent, left);
      if (left === 0) ordered.push(dependent);
    }
  }
  return ordered;
}
