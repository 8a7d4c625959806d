import { audienceFor } from "../audience.js";
import type { RequestEvent } from "../event.js";
import { currentTask, type Machine, stateOf } from "../machine.js";
import type { WaitRules } from "../rules-port.js";
import { closeWait, openWait, waitBase } from "./waiting.js";

/** An agent holds a slot and a process while it waits, so an unanswered request is denied after this. */
const PATIENCE_MS = 60 * 60_000;

export const permissionRules: WaitRules<"permission"> = {
  parks: false,
  card: (permission) => ({ kind: "permission", permission }),
  answer(machine, node, permission, { choice, by }) {
    const decision = { choice, by, at: machine.world.now };
    closeWait(machine, stateOf(machine, node), { ...permission, status: "decided", decision });
    return undefined;
  },
  expire: (machine, node, permission) =>
    closeWait(machine, stateOf(machine, node), { ...permission, status: "expired" }),
};

/** Opens no wait when there is nobody to ask, or when the attempt is over. That counts as Deny. */
export function requestPermission(machine: Machine, { task, token, request }: RequestEvent): void {
  const node = machine.active.get(task.key);
  const audience = audienceFor(machine.run, machine.plan, { about: "permission" });
  if (!node || !currentTask(machine, task) || audience.length === 0) return;
  const expiresAt = machine.world.now + PATIENCE_MS;
  openWait(machine, node, { ...waitBase(machine, node), kind: "permission", token, request, expiresAt }, audience);
}
