import type { Node, Unit } from "./unit.js";

type Dependency = Node["dependencies"][number];
/** For each step, the steps of its own list that it waits for, with the place that asks for that, if any does. */
type Edges = Map<Node, Map<Node, Dependency | undefined>>;

/** Fills in every step's `needs`, and reports what could never run. */
export function orderSteps(unit: Unit, top: Node[], isSequential: boolean): void {
  const nodes = [...unit.nodes.values()];
  const edges: Edges = new Map([...nodes, ...top].map((node) => [node, new Map()]));
  for (const node of nodes) {
    const above = node.siblings[node.index - 1];
    if (above && node.siblings !== top) edges.get(node)?.set(above, undefined);
    for (const dependency of node.dependencies) addEdge(edges, top, node, dependency);
  }
  fenceCheckpoints(edges, top, isSequential);
  refuseCycle(edges, top);
  for (const [{ step }, needs] of edges) if (step) step.needs = [...needs.keys()].map(({ id }) => id);
}

/** An edge between nested steps stands on the two that hold them in the nearest list that they share. */
function addEdge(edges: Edges, top: Node[], node: Node, dependency: Dependency): undefined {
  const { target, place, written } = dependency;
  const refuse = (message: string, hint?: string): undefined => place.error(message, hint, written);
  if (node.isOnFailure && !target.isOnFailure) return undefined;
  for (const waiter of withAncestors(node)) {
    const awaited = withAncestors(target).find(({ siblings }) => siblings === waiter.siblings);
    if (!awaited) continue;
    if (node === target) return refuse(`"${node.id}" cannot wait for itself`);
    if (awaited === waiter) {
      const isSplit = waiter !== node && waiter !== target;
      return refuse(
        isSplit
          ? `"${target.id}" is in another case of "${waiter.id}", so both never run`
          : `"${node.id}" cannot wait for "${target.id}", as one holds the other`,
      );
    }
    if (waiter.siblings !== top && awaited.index > waiter.index)
      return refuse(`"${target.id}" has not run yet`, "these steps run in order: move it up");
    edges.get(waiter)?.set(awaited, dependency);
    return undefined;
  }
  return refuse(`"${target.id}" runs only after a failure, when this step is over`);
}

/** A step, the one that holds it, and so on up to the top level. */
export function withAncestors(node: Node | undefined): Node[] {
  return node ? [node, ...withAncestors(node.parent)] : [];
}

/** A checkpoint or a pause waits for all above it, and all below wait for it. Edges that others imply are left out. */
function fenceCheckpoints(edges: Edges, top: Node[], isSequential: boolean): void {
  let sinceFence: Node[] = [];
  let checkpoints: Node[] = [];
  for (const node of top) {
    const holdsBack = node.isCheckpoint || node.isPause;
    const isFence = !node.isIndependent && (holdsBack || isSequential);
    const needs = edges.get(node);
    if (!node.isIndependent) {
      for (const above of isFence ? sinceFence : checkpoints) needs?.set(above, needs.get(above));
    }
    if (isFence) [sinceFence, checkpoints] = [[], []];
    sinceFence.push(node);
    if (holdsBack) checkpoints.push(node);
  }
}

function refuseCycle(edges: Edges, top: Node[]): void {
  const cleared = new Set<Node>();
  const path = new Set<Node>();
  const visit = (node: Node): void => {
    if (path.has(node)) report(edges, [...path].slice([...path].indexOf(node)));
    if (path.has(node) || cleared.has(node)) return;
    path.add(node);
    for (const need of edges.get(node)?.keys() ?? []) visit(need);
    path.delete(node);
    cleared.add(node);
  };
  for (const node of top) visit(node);
}

function report(edges: Edges, cycle: Node[]): void {
  const links = cycle.map((node, at) => {
    const next = cycle[(at + 1) % cycle.length] ?? node;
    return { dependency: edges.get(node)?.get(next), isForward: next.index > node.index };
  });
  const { place, written } = links.find(({ isForward }) => isForward)?.dependency ?? {};
  const ids = [...cycle, ...cycle.slice(0, 1)].map(({ id }) => id);
  const shown = ids.length > 10 ? [...ids.slice(0, 5), "…", ...ids.slice(-4)] : ids;
  const hint = links.every(({ dependency }) => dependency)
    ? "remove one of these references; to go back, use a repeat or a gate's reviseTo"
    : "file order counts here, around a gate or a wait, or under sequential: move the step that is needed up";
  place?.error(`these steps wait for each other in a cycle: ${shown.join(" -> ")}`, hint, written);
}
