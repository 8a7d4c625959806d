import { type Machine, type Node, stateOf } from "../machine.js";
import type { WaitRules } from "../rules-port.js";
import { closeWait, openWait, waitBase } from "./waiting.js";

const MAX_BACKOFF_MS = 60_000;

export const retryRules: WaitRules<"retry"> = {
  parks: false,
  expire(machine, node, wait) {
    closeWait(machine, stateOf(machine, node), { ...wait, status: "expired" });
    machine.busy.delete(node);
    machine.agenda.push(node);
  },
};

/** The step keeps its turn under `maxParallel`, so that a map does not rush at a service that is down. */
export function backOff(machine: Machine, node: Node): void {
  const { now, backoffMs } = machine.world;
  const delay = Math.min(backoffMs * 2 ** (stateOf(machine, node).attempt - 1), MAX_BACKOFF_MS);
  openWait(machine, node, { ...waitBase(machine, node), kind: "retry", expiresAt: now + delay });
}
