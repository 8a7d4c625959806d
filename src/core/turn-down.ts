import { close } from "./conclude.js";
import { end } from "./ending.js";
import { haltInside } from "./frame.js";
import { isKind, type Machine, type Node, save, stateOf } from "./machine.js";
import type { Actor, GateStop } from "./state.js";
import { outOf } from "./step-state.js";
import { statesIn } from "./tree.js";

interface Verdict {
  status: "rejected" | "expired";
  reason: string;
  stop: GateStop;
  by?: Actor;
}

/** People said no, or nothing. That ends the run, or under a map only the item that the step is in. */
export function turnDown(machine: Machine, node: Node, { status, reason, stop, by }: Verdict): void {
  const state = stateOf(machine, node);
  const error = `${node.step.id}: ${reason}`;
  const inItem = itemStepAround(node);
  // Under a map the run goes on and may be resumed, when neither this step nor the work set aside may count as done.
  const isDone = status === "rejected" && !inItem;
  state.status = isDone ? "done" : "failed";
  state.error = isDone ? undefined : reason;
  state.finishedAt = machine.world.now;
  save(machine, state);
  if (!inItem) {
    end(machine, status, { error, endedBy: by, stop });
    return;
  }
  haltInside(machine, inItem);
  for (const step of statesIn(machine, inItem.frame.steps, inItem.frame.scope)) {
    if (outOf(step) !== undefined) save(machine, Object.assign(step, { status: "skipped" }));
  }
  stateOf(machine, inItem).error = error;
  close(machine, inItem);
}

/** The step of the nearest map's own list that is or holds this one. */
function itemStepAround(node: Node): Node | undefined {
  const { owner } = node.frame;
  if (!owner) return undefined;
  return isKind(owner, "map") ? node : itemStepAround(owner);
}
