import type { Computation, Computed } from "./computation-port.js";
import type { Machine, Node } from "./machine.js";

/** Gives the answer, or asks for it. The node is then entered again once it is there. */
export function compute(
  machine: Machine,
  node: Node,
  kind: Computation["kind"],
  ask: () => Computation,
): Computed | undefined {
  const known = node.computed?.[kind];
  if (!known) machine.computations.set(node.key, ask());
  return known;
}

export function receiveComputed(machine: Machine, key: string, computed: Computed): void {
  const node = machine.active.get(key);
  const kind = machine.computations.get(key)?.kind;
  if (!node || !kind) return;
  machine.computations.delete(key);
  node.computed = { ...node.computed, [kind]: computed };
  machine.agenda.push(node);
}
