import type { Step } from "../definition/plan.js";
import { postObservation } from "./announce.js";
import { graphOf } from "./graph.js";
import { clearTask, type Frame, isKind, type Machine, type Node, type Scope, save, stateOf } from "./machine.js";
import { hasFailed, type StepState, wasInterrupted } from "./step-state.js";
import { withdrawWaits } from "./waits/waiting.js";

export function openFrame(machine: Machine, steps: Step[], scope: Scope, owner?: Node): Frame {
  const frame: Frame = { steps, scope, owner, unsettled: 0, unmet: new Map(), nodes: new Set() };
  if (owner) {
    owner.frames ??= new Set();
    owner.frames.add(frame);
  }
  survey(machine, frame);
  return frame;
}

/** Works out from the stored states where a frame stands. This is all that continuing a run takes. */
export function survey(machine: Machine, frame: Frame): void {
  const { prefix } = frame.scope;
  frame.unsettled = 0;
  frame.failure = undefined;
  for (const step of frame.steps) {
    const state = machine.steps.get(prefix + step.id);
    if (isSettled(state)) {
      if (hasFailed(state)) frame.failure ??= state;
      continue;
    }
    frame.unsettled += 1;
    let unmet = 0;
    for (const need of step.needs) if (!isSettled(machine.steps.get(prefix + need))) unmet += 1;
    if (unmet > 0) frame.unmet.set(step, unmet);
    else if (!machine.active.has(prefix + step.id)) reach(machine, frame, step);
  }
  if (frame.unsettled === 0) machine.agenda.push(frame);
}

/** An interrupted step has not settled: nothing after it may run, or be skipped, until someone resumes. */
function isSettled(state: StepState | undefined): boolean {
  if (!state) return false;
  return state.status === "done" || state.status === "skipped" || (state.status === "failed" && !wasInterrupted(state));
}

function reach(machine: Machine, frame: Frame, step: Step): void {
  const node: Node = { key: frame.scope.prefix + step.id, step, frame };
  machine.active.set(node.key, node);
  frame.nodes.add(node);
  machine.agenda.push(node);
}

export function settle(machine: Machine, node: Node, status: "done" | "failed" | "skipped"): void {
  const state = stateOf(machine, node);
  const { frame } = node;
  state.status = status;
  state.closing = undefined;
  state.finishedAt = machine.world.now;
  save(machine, state);
  release(machine, node);
  // A quiet run holds its observations back until it knows that it has something to say.
  if (status === "done" && !machine.plan.quiet) postObservation(machine, state);
  if (hasFailed(state)) frame.failure ??= state;

  for (const dependent of graphOf(frame.steps).dependents.get(node.step.id) ?? []) {
    const unmet = (frame.unmet.get(dependent) ?? 0) - 1;
    frame.unmet.set(dependent, unmet);
    if (unmet === 0) reach(machine, frame, dependent);
  }
  frame.unsettled -= 1;
  if (frame.unsettled === 0) machine.agenda.push(frame);
}

export function fail(machine: Machine, node: Node, error: string): void {
  const state = stateOf(machine, node);
  state.error = error;
  state.isPassedOver = node.step.continuesOnError;
  settle(machine, node, "failed");
}

/** Stops a node and all that it holds, without letting anything after it go on. */
export function halt(machine: Machine, node: Node, error?: string): void {
  haltInside(machine, node, error);
  const state = machine.steps.get(node.key);
  if (state?.status === "running" || state?.status === "waiting") {
    state.status = error === undefined ? "skipped" : "failed";
    state.error = error;
    state.finishedAt = machine.world.now;
    save(machine, state);
  }
  release(machine, node);
}

export function haltInside(machine: Machine, node: Node, error?: string): void {
  for (const frame of node.frames ?? []) haltFrame(machine, frame, error);
  node.frames = undefined;
  if (isKind(node, "map")) machine.maps.delete(node);
}

export function haltFrame(machine: Machine, frame: Frame, error?: string): void {
  frame.dropped = true;
  for (const node of frame.nodes) halt(machine, node, error);
}

function release(machine: Machine, node: Node): void {
  const state = machine.steps.get(node.key);
  if (state) withdrawWaits(machine, state);
  machine.active.delete(node.key);
  node.frame.nodes.delete(node);
  machine.ready.delete(node);
  machine.busy.delete(node);
  if (isKind(node, "map")) machine.maps.delete(node);
  machine.deadlines.delete(node);
  machine.computations.delete(node.key);
  clearTask(machine, node.key);
}
