import { close } from "./conclude.js";
import { end } from "./ending.js";
import { haltInside } from "./frame.js";
import { isKind, type Machine, type Node, save, stateOf } from "./machine.js";
import { outOf, type StepState } from "./step-state.js";
import { statesIn } from "./tree.js";
import type { Gate } from "./wait.js";

export function verdictOn({ status, decision }: Gate): "rejected" | "expired" | undefined {
  return status === "expired" ? "expired" : decision?.choice === "reject" ? "rejected" : undefined;
}

/**
 * People said no, or nothing. That ends the run, or under a map only the item that the step is in. `failure` is that
 * of a step that ran because of it.
 */
export function turnDown(machine: Machine, node: Node<"gate" | "ask">, failure?: StepState): void {
  const state = stateOf(machine, node);
  const { gate } = state;
  const status = gate && verdictOn(gate);
  if (!gate || !status) throw new Error(`${node.key} was not turned down`);
  const reason = reasonOf(gate) + (failure ? `; then ${failure.id} failed: ${failure.error}` : "");
  const error = `${node.step.id}: ${reason}`;
  const inItem = itemStepAround(node);
  const map = inItem?.frame.owner;
  // Someone chose to leave the item out. That is no failure, unless the clean-up after it failed.
  const isLeftOut = status === "rejected" && !failure && isKind(map, "map") && !map.step.failsOnReject;
  const isDone = status === "rejected" && (!inItem || isLeftOut);
  state.status = isDone ? "done" : "failed";
  state.error = isDone ? undefined : reason;
  state.finishedAt = machine.world.now;
  save(machine, state);
  if (!inItem) {
    const stop = { gate: gate.step, title: gate.title, feedback: gate.decision?.feedback };
    end(machine, status, { error, endedBy: gate.decision?.by, stop });
    return;
  }
  haltInside(machine, inItem);
  // The run goes on and may be resumed, when the work that is set aside must not count as done.
  for (const step of statesIn(machine, inItem.frame.steps, inItem.frame.scope)) {
    if (outOf(step) !== undefined) save(machine, Object.assign(step, { status: "skipped" }));
  }
  Object.assign(stateOf(machine, inItem), isLeftOut ? { isRejected: true } : { error });
  close(machine, inItem);
}

function reasonOf({ decision, asks }: Gate): string {
  if (!decision) return `nobody ${asks ? "answered" : "decided"} in time`;
  return `rejected by ${decision.by.name ?? decision.by.id}${decision.feedback ? `: ${decision.feedback}` : ""}`;
}

/** The step of the nearest map's own list that is or holds this one. */
function itemStepAround(node: Node): Node | undefined {
  const { owner } = node.frame;
  if (!owner) return undefined;
  return isKind(owner, "map") ? node : itemStepAround(owner);
}
