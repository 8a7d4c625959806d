import { tell } from "../announce.js";
import { type Machine, type Node, save, stateOf, waitRulesFor, wakeBy } from "../machine.js";
import { waitTopic } from "../notice.js";
import type { StepState } from "../step-state.js";
import type { Wait, WaitBase } from "../wait.js";

/** What each of a node's waits begins with. */
export function waitBase(machine: Machine, node: Node): WaitBase {
  const { run, world } = machine;
  const { round } = stateOf(machine, node);
  const token = world.newToken();
  return { token, run: run.id, workflow: run.workflow, step: node.key, round, status: "open", openedAt: world.now };
}

/** Opens a wait, and posts its card to `audience`. */
export function openWait(machine: Machine, node: Node, wait: Wait, audience: string[] = []): void {
  const state = stateOf(machine, node);
  const { parks, card } = waitRulesFor(machine, wait);
  state.waits = [...(state.waits ?? []), wait];
  if (parks) state.status = "waiting";
  save(machine, state);
  watchWait(machine, node, wait);
  if (card || parks) machine.changes.waits.set(wait.token, wait);
  if (card) tell(machine, audience, card(wait), waitTopic(wait));
}

/** Changes a wait that stays open. */
export function replaceWait(machine: Machine, node: Node, next: Wait): void {
  const state = stateOf(machine, node);
  state.waits = state.waits?.map((wait) => (wait.token === next.token ? next : wait));
  save(machine, state);
  watchWait(machine, node, next);
  publish(machine, next);
}

/** Only a wait that people see, or that parks its run, has a row of its own by which it can be found. */
function publish(machine: Machine, wait: Wait): void {
  const { card, parks } = waitRulesFor(machine, wait);
  if (card || parks) machine.changes.waits.set(wait.token, wait);
  if (card) machine.changes.rewrites.push({ topic: waitTopic(wait), notice: card(wait) });
}

/** Puts an open wait in the index, where answers and deadlines find it. */
export function watchWait(machine: Machine, node: Node, wait: Wait): void {
  machine.waits.set(wait.token, { node, wait });
  if (waitRulesFor(machine, wait).parks) machine.parked.add(wait.token);
  wakeFor(machine, wait);
}

export function wakeFor(machine: Machine, { expiresAt, alarmAt }: Wait): void {
  if (expiresAt !== undefined) wakeBy(machine, expiresAt);
  if (alarmAt !== undefined) wakeBy(machine, alarmAt);
}

/** Ends a wait as `closed` says, and has its cards rewritten. */
export function closeWait(machine: Machine, state: StepState, closed: Wait): void {
  const { token } = closed;
  const others = state.waits?.filter((wait) => wait.token !== token);
  state.waits = others?.length ? others : undefined;
  save(machine, state);
  machine.waits.delete(token);
  machine.parked.delete(token);
  publish(machine, closed);
}

export function withdrawWaits(machine: Machine, state: StepState): void {
  for (const wait of state.waits ?? []) closeWait(machine, state, { ...wait, status: "withdrawn" });
}

/** A wait cannot outlast the timeout of a step that holds it. */
export function deadlineAround(machine: Machine, { frame: { owner } }: Node): number {
  const never = Number.POSITIVE_INFINITY;
  return owner ? Math.min(machine.deadlines.get(owner) ?? never, deadlineAround(machine, owner)) : never;
}
