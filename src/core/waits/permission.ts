import { stateOf } from "../machine.js";
import type { WaitRules } from "../rules-port.js";
import { closeWait } from "./waiting.js";

export const permissionRules: WaitRules<"permission"> = {
  parks: false,
  card: (permission) => ({ kind: "permission", permission }),
  answer(machine, node, permission, { choice, by }) {
    const { run, world } = machine;
    const decision = { choice, by, at: world.now };
    closeWait(machine, stateOf(machine, node), { ...permission, status: "decided", decision });
    const { scopeKey } = permission;
    if (choice !== "allow-run" || scopeKey === undefined) return undefined;
    run.allowed = [...(run.allowed ?? []), scopeKey];
    // Steps that run side by side may be waiting for the same thing.
    for (const { node: other, wait } of [...machine.waits.values()]) {
      if (wait.kind !== "permission" || wait.scopeKey !== scopeKey) continue;
      closeWait(machine, stateOf(machine, other), { ...wait, status: "decided", decision });
    }
    return undefined;
  },
  expire: (machine, node, permission) =>
    closeWait(machine, stateOf(machine, node), { ...permission, status: "expired" }),
};
