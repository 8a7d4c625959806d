import type { ExecutedStep } from "../../definition/plan.js";
import { tell } from "../announce.js";
import { audienceFor } from "../audience.js";
import { allowancesOf, chargeChildren, sumUsage } from "../budget.js";
import { INTERRUPTED } from "../ending.js";
import { fail, settle } from "../frame.js";
import { upstreamValues, valuesFor } from "../lookup.js";
import { clearTask, type Machine, markRunning, type Node, save, setTask, stateOf, taskBase } from "../machine.js";
import { archive } from "../rewind.js";
import type { Outcome, StepTask, Success } from "../task.js";
import { backOff } from "../waits/retry.js";
import { withdrawWaits } from "../waits/waiting.js";

export type WorkNode = Node<ExecutedStep["kind"]>;

/** A run's results are held in memory, whole. A text cannot be much longer than twice this. */
const MAX_RESULT_LENGTH = 200_000_000;

/** The rules for a script or a capability. An agent's add to them. */
export const workRules = {
  enter: (machine: Machine, node: WorkNode): void => enterWork(machine, node, () => launch(machine, node)),
  receive: (machine: Machine, node: WorkNode, _task: unknown, outcome: Outcome): void =>
    finishAttempt(machine, node, outcome),
  recover: recoverWork,
};

/** A new step lines up for its turn. One that was stored as running has it, and asks for the same task again. */
export function enterWork(machine: Machine, node: WorkNode, start: () => void): void {
  const state = machine.steps.get(node.key);
  if (state?.status === "running") start();
  else if (state?.waits) machine.busy.add(node);
  else machine.ready.set(node, start);
}

export function launch(
  machine: Machine,
  node: WorkNode,
  more: Pick<StepTask, "previous" | "conversation" | "out" | "told"> = {},
): void {
  const state = stateOf(machine, node);
  const { step, frame } = node;
  const lastError = state.error;
  state.error = undefined;
  markRunning(machine, state);
  machine.busy.add(node);
  setTask(machine, {
    ...taskBase(machine, node),
    kind: "step",
    step,
    plan: frame.scope.plan,
    rootPlan: machine.plan,
    values: valuesFor(machine, node),
    upstream: step.kind === "script" || step.check?.name === "run" ? upstreamValues(machine, node) : undefined,
    feedback: feedbackFor(machine, node),
    lastError,
    budgets: step.kind === "agent" ? allowancesOf(machine, node) : undefined,
    ...more,
  });
}

function feedbackFor(machine: Machine, node: Node | undefined): string | undefined {
  return node && (stateOf(machine, node).feedback ?? feedbackFor(machine, node.frame.owner));
}

export function finishAttempt(machine: Machine, node: WorkNode, given: Outcome): void {
  const state = stateOf(machine, node);
  const outcome = withinLimit(machine, given);
  withdrawWaits(machine, state);
  if (outcome.usage) state.usage = sumUsage(state.usage, outcome.usage);
  if (outcome.usage) chargeChildren(machine, node, outcome.usage);
  if (outcome.notes?.length) state.notes = outcome.notes;
  state.stderr = outcome.stderr;
  if (outcome.ok) {
    succeed(machine, node, outcome);
    return;
  }
  state.error = outcome.error;
  archive(machine, { ...state, status: "failed", finishedAt: machine.world.now }, outcome.transcript);
  if (outcome.final || state.attempt > node.step.retries) {
    fail(machine, node, outcome.error);
    return;
  }
  state.status = "pending";
  backOff(machine, node);
}

function withinLimit(machine: Machine, outcome: Outcome): Outcome {
  const length = machine.resultLength + ((outcome.ok && outcome.result?.length) || 0);
  if (length <= MAX_RESULT_LENGTH) {
    machine.resultLength = length;
    return outcome;
  }
  const error =
    "the results of this run's steps would pass the limit of 200 million characters; write to files instead";
  return { ...outcome, ok: false, error, final: true };
}

function succeed(machine: Machine, node: WorkNode, outcome: Success): void {
  const state = stateOf(machine, node);
  const { run, plan } = machine;
  state.result = outcome.result ?? "";
  state.exact = outcome.exact;
  state.outputs = outcome.outputs;
  state.observation = outcome.observation;
  state.conversation = outcome.conversation;
  state.toRemember = outcome.toRemember;
  state.diff = outcome.diff;
  for (const { text, files, to } of outcome.messages ?? []) {
    const audience = audienceFor(run, plan, { about: "message", to, notify: node.frame.scope.plan.notify });
    tell(machine, audience, { kind: "message", run: run.id, text, files });
    if (audience.length > 0 || to) continue;
    // A run at the command line has no conversation, so its follower is shown the text.
    state.result = text;
    state.observation ??= { label: "Message", as: "inline", text };
  }
  if (outcome.records) machine.changes.records.push(...outcome.records);
  settle(machine, node, "done");
  if (outcome.transcript) archive(machine, state, outcome.transcript);
}

/** A step whose process died may have done part of its work, so only an idempotent one is tried again. */
export function recoverWork(machine: Machine, node: WorkNode): boolean {
  const state = stateOf(machine, node);
  if (state.waits?.some(({ kind }) => kind === "retry")) return false;
  const hadBegun = state.status === "running";
  withdrawWaits(machine, state);
  clearTask(machine, node.key);
  machine.busy.delete(node);
  const interrupted = { ...state, status: "failed", interrupted: true, error: INTERRUPTED } as const;
  if (hadBegun) archive(machine, interrupted);
  if (hadBegun && !node.step.idempotent) {
    save(machine, interrupted);
    return true;
  }
  state.status = "pending";
  save(machine, state);
  machine.agenda.push(node);
  return false;
}
