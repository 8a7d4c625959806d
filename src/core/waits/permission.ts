import { stateOf } from "../machine.js";
import type { WaitRules } from "../rules-port.js";
import { logAt } from "../status-log.js";
import { closeWait } from "./waiting.js";

export const permissionRules: WaitRules<"permission"> = {
  parks: false,
  card: (permission) => ({ kind: "permission", permission }),
  answer(machine, _node, permission, { choice, by }) {
    const { run, world } = machine;
    const allowedKey = choice === "allow-run" ? permission.scopeKey : undefined;
    if (allowedKey !== undefined) run.allowed = [...(run.allowed ?? []), allowedKey];
    // Steps that run side by side may be waiting for the same thing.
    for (const { node, wait } of [...machine.waits.values()]) {
      if (wait.kind !== "permission") continue;
      if (wait.token !== permission.token && (allowedKey === undefined || wait.scopeKey !== allowedKey)) continue;
      const state = stateOf(machine, node);
      closeWait(machine, state, { ...wait, status: "decided", decision: { choice, by, at: world.now } });
      logAt(machine, state, { type: "permitted", choice, by });
    }
    return undefined;
  },
  expire: (machine, node, permission) =>
    closeWait(machine, stateOf(machine, node), { ...permission, status: "expired" }),
};
