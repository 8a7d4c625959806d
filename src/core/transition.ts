import { advance, startReadySteps } from "./advance.js";
import { emit, refreshProgress } from "./announce.js";
import { attachApprovals, noteLeftFiles } from "./approvals.js";
import { budgetReached, sumUsage } from "./budget.js";
import { receiveComputed } from "./computation.js";
import type { Computation } from "./computation-port.js";
import { finishObservation, finishWrapUp } from "./conclude.js";
import { end, finish, stopForBudget } from "./ending.js";
import { type AnswerEvent, type Changes, noChanges, type Objection, type RunEvent, type World } from "./event.js";
import { fail, haltInside } from "./frame.js";
import { clearTask, currentTask, type Machine, rulesFor, waitRulesFor, wakeBy } from "./machine.js";
import { resume } from "./resume.js";
import { hasEnded } from "./state.js";
import { logStatuses } from "./status-log.js";
import { declineMessages, tellAgents } from "./steering.js";
import { openRequest } from "./waits/agent-request.js";
import { wakeFor } from "./waits/waiting.js";

export type Transition =
  | { changes: Changes; objection?: undefined; computations?: undefined }
  | { objection: Objection; computations?: undefined }
  /** It cannot go on without these. Call it again with a `computed` event for each. */
  | { computations: [key: string, Computation][]; objection?: undefined };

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
  if (isUnderWay(machine)) startReadySteps(machine);
  if (machine.computations.size > 0) return { computations: [...machine.computations] };
  updateStatus(machine);
  attachApprovals(machine);
  refreshProgress(machine);
  logStatuses(machine);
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
      if (event.changedApprovals) noteLeftFiles(machine, event.changedApprovals);
      receive(machine, event);
      return undefined;
    case "request":
      openRequest(machine, event);
      return undefined;
    case "tell":
      return tellAgents(machine, event);
    case "unheard":
      declineMessages(machine, event.task, event.heard);
      return undefined;
    case "computed":
      receiveComputed(machine, event.key, event.computed);
      return undefined;
    case "answer":
      return answer(machine, event);
    case "resume":
      return resume(machine, event);
    case "cancel":
      if (hasEnded(run.status) || run.ending) return "already-ended";
      end(machine, "cancelled", { endedBy: event.by });
      return undefined;
    case "recover":
      recover(machine);
      return undefined;
    case "tick":
      enforceDeadlines(machine);
      return undefined;
  }
}

/** The first valid answer to a wait wins. */
function answer(machine: Machine, event: AnswerEvent): Objection | undefined {
  const open = machine.waits.get(event.token);
  if (open?.wait.kind !== event.answer.kind) return "superseded";
  const { node, wait } = open;
  // The timer may not have fired yet, so the deadline is checked here too.
  if (wait.expiresAt !== undefined && machine.world.now >= wait.expiresAt) return "expired";
  return waitRulesFor(machine, wait).answer?.(machine, node, wait, event.answer);
}

function receive(machine: Machine, { task: id, outcome }: Extract<RunEvent, { type: "finished" }>): void {
  const { run } = machine;
  // An attempt that came too late to count has still been paid for.
  if (outcome.usage) run.usage = sumUsage(run.usage, outcome.usage);
  const task = currentTask(machine, id);
  if (!task) return;
  clearTask(machine, task.key);
  const node = machine.active.get(task.key);
  if (node && task.kind === "observe") finishObservation(machine, node, outcome);
  else if (node && task.kind === "wrap-up") finishWrapUp(machine, node, outcome);
  else if (node) rulesFor(machine, node.step).receive?.(machine, node, task, outcome);
  else if (run.ending) {
    if (!outcome.ok) run.error = `${run.error}; its files could not be set aside: ${outcome.error}`;
    finish(machine, run.ending);
  }
  if (outcome.usage) enforceBudget(machine);
}

function enforceBudget(machine: Machine): void {
  const error = budgetReached(machine);
  if (!error) return;
  // A run whose last step used up the budget has nothing left to stop.
  if (machine.root?.steps === machine.plan.steps && hasStepsLeft(machine)) stopForBudget(machine, error);
}

function hasStepsLeft(machine: Machine): boolean {
  if (machine.ready.size + machine.busy.size + machine.maps.size + machine.waits.size + machine.computations.size > 0)
    return true;
  return [...machine.active.values()].some(
    (node) => machine.agenda.includes(node) || node.frame.unsettled > node.frame.nodes.size,
  );
}

function recover(machine: Machine): void {
  const stopped = [...machine.busy].filter((node) => rulesFor(machine, node.step).recover?.(machine, node));
  // While the run is parked the other branches carry on, and it is interrupted once they can go no further.
  if (machine.parked.size > 0 || stopped.length === 0) return;
  for (const key of machine.tasks.keys()) clearTask(machine, key);
  end(machine, "interrupted", {});
}

function enforceDeadlines(machine: Machine): void {
  const { run, deadlines, waits, world } = machine;
  if (run.wakeAt === undefined || run.wakeAt > world.now) return;
  for (const [node, at] of deadlines) {
    if (at > world.now) continue;
    haltInside(machine, node);
    fail(machine, node, `timed out after ${(node.step.timeoutMs ?? 0) / 1000} s`);
  }
  for (const { node, wait } of waits.values()) {
    const { expiresAt = Number.POSITIVE_INFINITY, alarmAt = Number.POSITIVE_INFINITY } = wait;
    if (expiresAt <= world.now) waitRulesFor(machine, wait).expire?.(machine, node, wait);
    else if (alarmAt <= world.now) waitRulesFor(machine, wait).alarm?.(machine, node, wait);
  }
  run.wakeAt = undefined;
  for (const at of deadlines.values()) wakeBy(machine, at);
  for (const { wait } of waits.values()) wakeFor(machine, wait);
}

function isUnderWay({ run }: Machine): boolean {
  return (run.status === "running" || run.status === "waiting") && !run.ending;
}

function updateStatus(machine: Machine): void {
  const { run, tasks, ready, busy, parked } = machine;
  if (isUnderWay(machine)) {
    if (tasks.size + ready.size + busy.size > 0) run.status = "running";
    else if (parked.size > 0) run.status = "waiting";
    else end(machine, "interrupted", {});
  } else if (run.ending) {
    run.status = "running";
  }
  if (machine.deadlines.size + machine.waits.size === 0) run.wakeAt = undefined;
}
