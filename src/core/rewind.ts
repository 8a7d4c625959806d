import { flatten, type Json, type Step } from "../definition/plan.js";
import { asText, dig } from "../definition/render.js";
import { halt, survey } from "./frame.js";
import { graphOf, withDownstream } from "./graph.js";
import { type Frame, type Machine, type Namespace, type Node, remove, rulesFor, save, stateOf } from "./machine.js";
import { outFiles } from "./out-files.js";
import type { Exchange } from "./state.js";
import type { CommonState, LoopFields, StateOf, StepState } from "./step-state.js";
import { listsUnder, statesIn } from "./tree.js";
import { withdrawWaits } from "./waits/waiting.js";

type LoopKind = "gate" | "repeat";

export function lastFeedback({ outputs }: StepState): string {
  return typeof outputs === "object" && outputs !== null && "feedback" in outputs ? asText(outputs.feedback) : "";
}

/** All the feedback that a step has sent the run back with, oldest first. */
export function revisionsOf({ outputs }: StepState): Json[] {
  const revisions = dig(outputs, ["revisions"]);
  return Array.isArray(revisions) ? revisions : [];
}

/** A step that has sent the run back keeps count, and earlier steps can still refer to its feedback. */
export function carryLoops(state: StateOf<LoopKind>): LoopFields & Pick<CommonState, "outputs"> {
  return state.loops
    ? { loops: state.loops, outputs: feedbackOutputs(state, lastFeedback(state), revisionsOf(state)) }
    : {};
}

function feedbackOutputs({ kind }: StepState, feedback: string, revisions: Json[]): Json {
  return kind === "gate" ? { feedback, revisions } : { feedback };
}

/** Revise and repeat: stops the target and everything downstream of it, and starts them on a new round. */
export function sendBack(machine: Machine, cause: Node<LoopKind>, targetId: string, feedback: string): void {
  const state = stateOf(machine, cause);
  state.status = "done";
  state.loops = (state.loops ?? 0) + 1;
  state.outputs = feedbackOutputs(state, feedback, [...revisionsOf(state), feedback]);
  state.finishedAt = machine.world.now;

  const [frame, target] = findTarget(cause.frame, targetId);
  const { prefix } = frame.scope;
  const answers = flatten([target]).map(({ id }) => [prefix + id, machine.steps.get(prefix + id)?.result] as const);
  const affected = withDownstream(frame.steps, target);
  for (const step of affected) {
    const node = machine.active.get(prefix + step.id);
    if (node) halt(machine, node);
    // The next round may have other items or another case, and must not find this one's files.
    const stale =
      rulesFor(machine, step).container && !rulesFor(machine, step).steers
        ? outFiles(statesIn(machine, [step], frame.scope))
        : [];
    supersede(machine, step, frame.scope, true);
    if (stale.length > 0) markStale(machine, step, frame.scope, stale);
  }
  for (const [key, previous] of answers) {
    const next = machine.steps.get(key);
    if (next?.kind === "agent") next.previous = previous;
  }
  const next = machine.steps.get(prefix + targetId);
  if (next) next.feedback = feedback;
  restartInnerLoops(machine, frame, affected, cause.step);
  survey(machine, frame);
}

function markStale(machine: Machine, container: Step, namespace: Namespace, files: string[]): void {
  for (const state of statesIn(machine, [container], namespace)) {
    if (state.kind === "agent") state.out = undefined;
    state.stale = state.key === namespace.prefix + container.id ? files : undefined;
  }
}

function findTarget(frame: Frame | undefined, id: string): [Frame, Step] {
  if (!frame) throw new Error(`the plan goes back to "${id}", which is in no enclosing list`);
  const target = graphOf(frame.steps).byId.get(id);
  return target ? [frame, target] : findTarget(frame.owner?.frame, id);
}

/** Repeats above the cause get their rounds back. Those below keep their count, so overlapping loops still end. */
function restartInnerLoops(machine: Machine, frame: Frame, affected: Set<Step>, cause: Step): void {
  for (const step of flatten(frame.steps.filter((one) => affected.has(one)))) {
    if (step === cause) return;
    const state = machine.steps.get(frame.scope.prefix + step.id);
    if (state?.kind === "repeat") state.loops = state.outputs = undefined;
  }
}

/** Files a step's state under its attempts, and leaves it pending in a round that nothing in it has had. */
export function supersede(machine: Machine, step: Step, namespace: Namespace, isSentBack = false): void {
  let round = 0;
  for (const state of statesIn(machine, [step], namespace)) round = Math.max(round, state.round);
  resetTo(machine, step, namespace, round + 1, isSentBack);
}

function resetTo(machine: Machine, step: Step, namespace: Namespace, round: number, isSentBack: boolean): void {
  const state = machine.steps.get(namespace.prefix + step.id);
  if (!state) return;
  for (const [list, inside] of [...listsUnder(machine, step, namespace)]) {
    // Steps under keys of their own may be those of other items next time, so nothing of them is kept.
    if (inside.prefix === namespace.prefix)
      for (const inner of list) resetTo(machine, inner, namespace, round, isSentBack);
    else for (const inner of [...statesIn(machine, list, inside)]) retire(machine, inner);
  }
  retire(machine, state);
  const { key, id, kind, stale } = state;
  // A step that never started in its round keeps the number, so that people see rounds 1, 2, 3 of a gate.
  const next = { key, id, kind, stale, round: state.attempt > 0 ? round : state.round, attempt: 0 };
  const resumed = (state.resumed ?? 0) + (isSentBack ? 0 : next.round - state.round);
  save(machine, {
    ...next,
    ...(resumed > 0 && { resumed }),
    ...rulesFor(machine, state).carryOver?.(state),
    status: "pending",
  });
}

function retire(machine: Machine, state: StepState): void {
  withdrawWaits(machine, state);
  if (state.status !== "pending" && state.attempt > 0) archive(machine, state);
  if (!rulesFor(machine, state).container) {
    machine.resultLength = Math.max(0, machine.resultLength - (state.result?.length ?? 0));
  }
  remove(machine, state.key);
}

/** Keeps a state among the run's past attempts. */
export function archive(machine: Machine, state: StepState, transcript?: Exchange[]): void {
  machine.changes.attempts.push({ state: { ...state }, transcript });
}
