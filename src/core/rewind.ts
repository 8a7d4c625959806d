import { flatten, listsIn, type RepeatStep, type Step } from "../definition/plan.js";
import { asText, renderText } from "../definition/render.js";
import { conclude, outFiles } from "./conclude.js";
import { archive } from "./execute.js";
import { closeGate, fail, halt, survey } from "./frame.js";
import { graphOf, withDownstream } from "./graph.js";
import { lookupIn } from "./lookup.js";
import { type Frame, type Machine, type Node, type Place, remove, save, stateOf } from "./machine.js";
import type { StepState } from "./state.js";
import { listsUnder, statesIn } from "./tree.js";

export function enterRepeat(machine: Machine, node: Node<RepeatStep>): void {
  const { step } = node;
  const state = stateOf(machine, node);
  const lookup = lookupIn(machine, node.frame.scope);
  const value = asText(lookup(step.until));
  const rounds = (state.loops ?? 0) + 1;
  if (value === asText(step.equals)) {
    conclude(machine, node, { result: value, outputs: { feedback: lastFeedback(state), rounds } });
  } else if (rounds >= step.max) {
    const last = JSON.stringify(value.slice(0, 80));
    fail(machine, node, `${step.until.path.join(".")} was ${last}, not ${asText(step.equals)}, after ${rounds} rounds`);
  } else {
    sendBack(machine, node, step.from, renderText(step.feedback ?? [], lookup));
  }
}

export function lastFeedback({ outputs }: StepState): string {
  return typeof outputs === "object" && outputs !== null && "feedback" in outputs ? asText(outputs.feedback) : "";
}

/** Revise and repeat: stops the target and everything downstream of it, and starts them on a new round. */
export function sendBack(machine: Machine, cause: Node, targetId: string, feedback: string): void {
  const state = stateOf(machine, cause);
  state.status = "done";
  state.loops = (state.loops ?? 0) + 1;
  state.outputs = { feedback };
  state.finishedAt = machine.world.now;

  const [frame, target] = findTarget(cause.frame, targetId);
  const { prefix } = frame.scope;
  const answers = flatten([target]).map(({ id }) => [prefix + id, machine.steps.get(prefix + id)?.result] as const);
  const affected = withDownstream(frame.steps, target);
  for (const step of affected) {
    const node = machine.active.get(prefix + step.id);
    if (node) halt(machine, node);
    // The next round may have other items or another case, and must not find this one's files.
    const stale = step.kind === "agent" ? [] : outFiles(statesIn(machine, [step], frame.scope));
    supersede(machine, step, frame.scope);
    for (const state of stale.length > 0 ? statesIn(machine, [step], frame.scope) : []) {
      Object.assign(state, { out: undefined, stale: state.key === prefix + step.id ? stale : undefined });
    }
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
export function supersede(machine: Machine, step: Step, place: Place): void {
  let round = 0;
  for (const state of statesIn(machine, [step], place)) round = Math.max(round, state.round);
  resetTo(machine, step, place, round + 1);
}

function resetTo(machine: Machine, step: Step, place: Place, round: number): void {
  const state = machine.steps.get(place.prefix + step.id);
  if (!state) return;
  if (step.kind === "switch") {
    for (const inner of listsIn(step).flat()) resetTo(machine, inner, place, round);
  } else {
    // The next round may have other items, so nothing of this one's is kept.
    const held = [...listsUnder(machine, step, place)].flatMap(([list, inside]) => [
      ...statesIn(machine, list, inside),
    ]);
    for (const inner of held) retire(machine, inner);
  }
  retire(machine, state);
  const { key, id, kind, loops, out, stale } = state;
  const outputs = loops ? { feedback: lastFeedback(state) } : undefined;
  // A step that never started in its round keeps the number, so that people see rounds 1, 2, 3 of a gate.
  const started = state.attempt > 0;
  save(machine, {
    key,
    id,
    kind,
    status: "pending",
    round: started ? round : state.round,
    attempt: 0,
    loops,
    outputs,
    out,
    stale,
  });
}

function retire(machine: Machine, state: StepState): void {
  closeGate(machine, state, { status: "withdrawn" });
  if (state.status !== "pending" && state.attempt > 0) archive(machine, state);
  remove(machine, state.key);
}
