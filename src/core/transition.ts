import type { GateStep, MapStep } from "../definition/plan.js";
import { advance, fillSlots } from "./advance.js";
import { emit, refreshProgress } from "./announce.js";
import { budgetReached, sumUsage } from "./budget.js";
import { end, finish } from "./ending.js";
import { type Changes, noChanges, type Objection, type RunEvent, type World } from "./event.js";
import { finishAttempt, interrupt, isExecuted } from "./execute.js";
import { fail, haltInside, settle } from "./frame.js";
import { decide, expireGate, openGate } from "./gate.js";
import { clearTask, type Machine, type Node, save, stateOf } from "./machine.js";
import { fixItems } from "./map.js";
import { resume } from "./resume.js";
import { hasEnded } from "./state.js";
import type { Chore, Outcome } from "./task.js";

export type Transition = { changes: Changes; objection?: undefined } | { objection: Objection };

/**
 * The scheduler. It moves the run on in place and says what changed, and it reads no clock, file or store.
 * An event that it objects to changes nothing, so a command that may be refused is passed on its own.
 */
export function transition(machine: Machine, events: RunEvent[], world: World): Transition {
  machine.world = world;
  advance(machine);
  for (const event of events) {
    const objection = apply(machine, event);
    if (objection) return { objection };
    advance(machine);
  }
  if (isUnderWay(machine)) fillSlots(machine);
  updateStatus(machine);
  refreshProgress(machine);
  const { changes } = machine;
  machine.changes = noChanges();
  return { changes };
}

function apply(machine: Machine, event: RunEvent): Objection | undefined {
  const { run } = machine;
  switch (event.type) {
    case "begin":
      if (run.status !== "queued") return undefined;
      run.status = "running";
      run.startedAt = machine.world.now;
      emit(machine, "run.started", { source: run.trigger.source, inputs: run.inputs });
      return undefined;
    case "finished":
      receive(machine, event);
      return undefined;
    case "decide":
      return decide(machine, event);
    case "resume":
      return resume(machine, event);
    case "cancel":
      if (hasEnded(run.status) || run.ending) return "already-ended";
      end(machine, "cancelled", { by: event.by });
      return undefined;
    case "recover":
      recover(machine);
      return undefined;
    case "tick":
      enforceDeadlines(machine);
      return undefined;
  }
}

function receive(machine: Machine, { task, outcome }: Extract<RunEvent, { type: "finished" }>): void {
  const { run } = machine;
  // An attempt that came too late to count has still been paid for.
  if (outcome.usage) run.usage = sumUsage(run.usage, outcome.usage);
  const current = machine.tasks.get(task.key);
  if (current?.kind !== task.kind || current.round !== task.round || current.attempt !== task.attempt) return;
  clearTask(machine, task.key);
  const node = machine.active.get(task.key);
  if (node && isExecuted(node)) finishAttempt(machine, node, outcome);
  else if (node && current.kind !== "step") finishChore(machine, node, current, outcome);
  else if (run.ending) {
    if (!outcome.ok) run.error = `${run.error}; its files could not be set aside: ${outcome.error}`;
    finish(machine, run.ending);
  }
  if (outcome.usage) enforceBudget(machine);
}

function finishChore(machine: Machine, node: Node, chore: Chore, outcome: Outcome): void {
  const state = stateOf(machine, node);
  if (chore.kind === "observe") {
    if (outcome.ok) state.observation = outcome.observation;
    settle(machine, node, "done");
  } else if (!outcome.ok) {
    fail(machine, node, [state.error, outcome.error].filter(Boolean).join("; "));
  } else if (chore.kind === "expand") {
    fixItems(machine, node as Node<MapStep>, outcome.items ?? { files: [] });
  } else if (chore.kind === "snapshot") {
    openGate(machine, node as Node<GateStep>, outcome.files ?? [], chore.glob);
  } else if (!state.closing) {
    save(machine, Object.assign(state, { stale: undefined }));
    machine.agenda.push(node);
  } else {
    settle(machine, node, "failed");
  }
}

function enforceBudget(machine: Machine): void {
  const error = budgetReached(machine);
  if (!error) return;
  // A run whose last step used up the budget has nothing left to stop.
  if (machine.root?.steps === machine.plan.steps && hasStepsLeft(machine)) end(machine, "partial-failed", { error });
}

function hasStepsLeft(machine: Machine): boolean {
  if (machine.ready.size + machine.busy.size + machine.maps.size + machine.openGates.size > 0) return true;
  return [...machine.active.values()].some(
    (node) => machine.agenda.includes(node) || node.frame.unsettled > node.frame.nodes.size,
  );
}

function recover(machine: Machine): void {
  const inFlight = [...machine.busy].filter(isExecuted);
  for (const node of inFlight) interrupt(machine, node);
  // With a gate open the other branches carry on, and the run is interrupted once they can go no further.
  if (machine.openGates.size > 0 || inFlight.every(({ step }) => step.idempotent)) return;
  for (const key of machine.tasks.keys()) clearTask(machine, key);
  end(machine, "interrupted", {});
}

function enforceDeadlines(machine: Machine): void {
  const { run, deadlines, world } = machine;
  if (run.wakeAt === undefined || run.wakeAt > world.now) return;
  for (const [node, at] of deadlines) {
    if (at > world.now) continue;
    if (node.step.kind === "gate") {
      expireGate(machine, node);
    } else {
      haltInside(machine, node);
      fail(machine, node, `timed out after ${(node.step.timeoutMs ?? 0) / 1000} s`);
    }
  }
  run.wakeAt = undefined;
  for (const at of deadlines.values()) run.wakeAt = Math.min(run.wakeAt ?? at, at);
}

function isUnderWay({ run }: Machine): boolean {
  return (run.status === "running" || run.status === "waiting") && !run.ending;
}

function updateStatus(machine: Machine): void {
  const { run } = machine;
  if (isUnderWay(machine)) {
    if (machine.tasks.size > 0 || machine.ready.size > 0) run.status = "running";
    else if (machine.openGates.size > 0) run.status = "waiting";
    else end(machine, "interrupted", {});
  } else if (run.ending) {
    run.status = "running";
  }
  if (machine.deadlines.size === 0) run.wakeAt = undefined;
}
