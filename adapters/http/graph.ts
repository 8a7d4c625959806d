import type { z } from "@hono/zod-openapi";
import { inDependencyOrder } from "../../src/core/graph.js";
import type { Plan, Step } from "../../src/definition/plan.js";
import { drawnLists, kindOf } from "../../src/definition/step-kinds/table.js";
import type { graphSchema } from "./schemas.js";

type Graph = z.output<typeof graphSchema>;
type Edge = Graph["edges"][number];

/** The steps that a run reports, and their order. A map or a child workflow is one node. */
export function graphOf({ steps, onFailure }: Plan): Graph {
  return { ...drawingOf(steps), onFailure: onFailure.length > 0 ? drawingOf(onFailure) : undefined };
}

function drawingOf(steps: Step[]): Graph {
  const graph: Graph = { nodes: [], edges: [] };
  addList(graph, steps);
  return graph;
}

/** Gives the nodes at which the list ends. */
function addList(graph: Graph, steps: Step[], entry?: Omit<Edge, "to">): string[] {
  const exits = new Map<string, string[]>();
  for (const step of steps) exits.set(step.id, addStep(graph, step));
  const awaited = new Set<string>();
  for (const [to, needs] of directNeeds(steps)) {
    if (entry && needs.length === 0) graph.edges.push({ ...entry, to });
    for (const need of needs) {
      awaited.add(need);
      for (const from of exits.get(need) ?? []) graph.edges.push({ from, to });
    }
  }
  return [...exits].flatMap(([id, ends]) => (awaited.has(id) ? [] : ends));
}

function addStep(graph: Graph, step: Step): string[] {
  const { id } = step;
  const kind = kindOf(step);
  const { calls, detail, back, remarks } = kind.graph(step);
  graph.nodes.push({
    id,
    kind: step.kind,
    detail: detail ?? calls ?? "",
    remarks: remarks?.length ? remarks : undefined,
  });
  if (back) graph.edges.push({ from: id, to: back.to, back: true });
  const ends = (drawnLists(step) ?? [{ steps: [] }]).flatMap(({ branch, steps }) =>
    branch !== undefined && steps.length > 0
      ? addList(graph, steps, { from: id, label: branch, branch: fieldOf(step, steps) })
      : [id],
  );
  // What a gate runs on Reject or a timeout ends the run, so the way on leaves from the gate itself.
  return step.kind === "gate" ? [id] : [...new Set(ends)];
}

/** The field that holds a list. A case's label is its author's word, and the others are ours to translate. */
function fieldOf(step: Step, list: Step[]): Edge["branch"] {
  if (step.kind === "gate") return list === step.onReject ? "onReject" : "onTimeout";
  return step.kind === "switch" && list === step.default ? "default" : undefined;
}

/** A gate waits for every step above it. Edges that others imply would only clutter the picture. */
function directNeeds(steps: Step[]): Map<string, string[]> {
  const bits = new Map(steps.map(({ id }, index) => [id, 1n << BigInt(index)]));
  const ancestors = new Map<string, bigint>();
  const union = (ids: string[], sets: Map<string, bigint>): bigint =>
    ids.reduce((all, id) => all | (sets.get(id) ?? 0n), 0n);
  const direct = new Map<string, string[]>();
  for (const { id, needs } of inDependencyOrder(steps)) {
    const implied = union(needs, ancestors);
    ancestors.set(id, implied | union(needs, bits));
    direct.set(
      id,
      needs.filter((need) => (implied & (bits.get(need) ?? 0n)) === 0n),
    );
  }
  return direct;
}
