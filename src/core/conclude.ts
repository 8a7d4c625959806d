import { renderText } from "../definition/render.js";
import { settle } from "./frame.js";
import { lookupIn } from "./lookup.js";
import { type Machine, type Node, save, setTask, stateOf, ticket } from "./machine.js";
import type { StepState } from "./state.js";
import { statesIn } from "./tree.js";

type Value = Pick<StepState, "result" | "fullResult" | "outputs">;

/** Finishes a step that has no executor. Observing a file takes a chore first. */
export function conclude(machine: Machine, node: Node, value: Value | undefined): void {
  const state = stateOf(machine, node);
  const { observe } = node.step;
  state.result = value?.result ?? "";
  state.fullResult = value?.fullResult;
  state.outputs = value?.outputs;
  if (observe?.file || observe?.as === "artifact" || (observe && state.fullResult)) {
    close(machine, node);
    return;
  }
  if (observe) {
    const label = renderText(observe.label, lookupIn(machine, node.frame.scope));
    state.observation = { label, as: "inline", text: state.result };
  }
  settle(machine, node, "done");
}

/** Asks for the chore that stands between a step and its end; see `StepState.closing`. */
export function close(machine: Machine, node: Node): void {
  const state = stateOf(machine, node);
  const { step, frame } = node;
  state.status = "running";
  state.closing = true;
  save(machine, state);
  machine.openGates.delete(node);
  machine.deadlines.delete(node);
  if (state.error === undefined && step.observe) {
    const { result = "", fullResult } = state;
    const lookup = lookupIn(machine, frame.scope);
    setTask(machine, { ...ticket(machine, node), kind: "observe", observe: step.observe, lookup, result, fullResult });
  } else {
    const discard = outFiles(statesIn(machine, frame.steps, frame.scope));
    setTask(machine, { ...ticket(machine, node), kind: "wrap-up", discard });
  }
}

export function outFiles(states: Iterable<StepState>): string[] {
  const files = new Set<string>();
  for (const { out, stale = [] } of states) for (const path of out === undefined ? stale : [out]) files.add(path);
  return [...files];
}
