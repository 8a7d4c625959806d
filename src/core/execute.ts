import type { ExecutedStep } from "../definition/plan.js";
import { tell } from "./announce.js";
import { chargeChildren, remainingBudget, sumUsage } from "./budget.js";
import { fail, settle } from "./frame.js";
import { lookupIn, upstreamStates } from "./lookup.js";
import { clearTask, type Machine, markRunning, type Node, save, setTask, stateOf, ticket } from "./machine.js";
import type { Exchange, StepState } from "./state.js";
import type { Outcome } from "./task.js";

export const INTERRUPTED = "interrupted: Cuegate stopped while this step was running";

export function isExecuted(node: Node): node is Node<ExecutedStep> {
  return node.step.kind === "agent" || node.step.kind === "script" || node.step.kind === "capability";
}

/** Gives a step a slot and asks for its attempt. A step that is already running gets the same task again. */
export function launch(machine: Machine, node: Node<ExecutedStep>): void {
  const state = stateOf(machine, node);
  const { scope } = node.frame;
  const lastError = state.error;
  state.error = undefined;
  markRunning(machine, state);
  machine.ready.delete(node);
  machine.busy.add(node);
  setTask(machine, {
    ...ticket(machine, node),
    kind: "step",
    step: node.step,
    plan: scope.plan,
    inputs: scope.inputs,
    lookup: lookupIn(machine, scope),
    upstream: () => upstreamStates(machine, node),
    feedback: feedbackFor(machine, node),
    previous: state.previous,
    previousOut: state.out,
    hasWritten: (path) => [...machine.steps.values()].some(({ out }) => out === path),
    lastError,
    budget: remainingBudget(machine),
  });
}

function feedbackFor(machine: Machine, node: Node | undefined): string | undefined {
  return node && (stateOf(machine, node).feedback ?? feedbackFor(machine, node.frame.owner));
}

export function finishAttempt(machine: Machine, node: Node<ExecutedStep>, outcome: Outcome): void {
  const state = stateOf(machine, node);
  if (outcome.usage) state.usage = sumUsage(state.usage, outcome.usage);
  if (outcome.usage) chargeChildren(machine, node, outcome.usage);
  if (outcome.notes?.length) state.notes = outcome.notes;
  state.out = outcome.out ?? state.out;
  if (!outcome.ok) {
    state.error = outcome.error;
    archive(machine, { ...state, status: "failed", finishedAt: machine.world.now }, outcome.transcript);
    if (outcome.final || state.attempt > node.step.retries) fail(machine, node, outcome.error);
    else requeue(machine, node);
    return;
  }
  state.result = outcome.result ?? "";
  state.fullResult = outcome.fullResult;
  state.outputs = outcome.outputs;
  state.observation = outcome.observation;
  state.previous = undefined;
  const { run, plan } = machine;
  for (const { text, files, to } of outcome.messages ?? []) {
    const readers = to ?? (run.audience.length > 0 ? run.audience : plan.notify);
    tell(machine, readers, { kind: "message", run: run.id, text, files });
  }
  if (outcome.records) machine.changes.records.push(...outcome.records);
  settle(machine, node, "done");
  if (outcome.transcript) archive(machine, state, outcome.transcript);
}

/** Deals with a step whose process died. It may have done part of its work, so only an idempotent one is retried. */
export function interrupt(machine: Machine, node: Node<ExecutedStep>): void {
  const state = stateOf(machine, node);
  const interrupted: StepState = { ...state, status: "failed", interrupted: true, error: INTERRUPTED };
  archive(machine, interrupted);
  requeue(machine, node);
  if (node.step.idempotent) return;
  machine.ready.delete(node);
  save(machine, interrupted);
}

function requeue(machine: Machine, node: Node): void {
  const state = stateOf(machine, node);
  state.status = "pending";
  save(machine, state);
  clearTask(machine, node.key);
  machine.busy.delete(node);
  machine.ready.add(node);
}

export function archive(machine: Machine, state: StepState, transcript?: Exchange[]): void {
  machine.changes.attempts.push({ state: { ...state }, transcript });
}
