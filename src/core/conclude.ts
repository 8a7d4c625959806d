import type { Step } from "../definition/plan.js";
import { renderText } from "../definition/render.js";
import { fail, settle } from "./frame.js";
import { valueOfList } from "./list-value.js";
import { lookupIn, valuesFor } from "./lookup.js";
import {
  type Machine,
  markRunning,
  type Node,
  rulesFor,
  type Scope,
  save,
  setTask,
  stateOf,
  taskBase,
  wakeBy,
} from "./machine.js";
import { outFiles } from "./out-files.js";
import type { StepRules } from "./rules-port.js";
import { hasFailed, type StepValue } from "./step-state.js";
import type { Outcome } from "./task.js";
import { statesIn } from "./tree.js";

/** How a step that has no executor is entered: at once, after any chore that it still owes. */
export function controlStep<Kind extends Step["kind"]>(enter: StepRules<Kind>["enter"]): StepRules<Kind>["enter"] {
  return (machine, node) => {
    const state = stateOf(machine, node);
    const { step } = node;
    markRunning(machine, state);
    if (state.closing) {
      close(machine, node);
    } else if (state.stale) {
      setTask(machine, { ...taskBase(machine, node), kind: "wrap-up", discard: state.stale });
    } else {
      const { container } = rulesFor<Step["kind"]>(machine, step);
      if (step.timeoutMs !== undefined && container && !container.timesItself) {
        const at = (state.startedAt ?? 0) + step.timeoutMs;
        machine.deadlines.set(node, at);
        wakeBy(machine, at);
      }
      enter(machine, node);
    }
  };
}

/** Finishes a step that has no executor. Observing a file takes a chore first. */
export function conclude(machine: Machine, node: Node, value: StepValue | undefined): void {
  const state = stateOf(machine, node);
  const { observe } = node.step;
  state.result = value?.result ?? "";
  state.exact = value?.exact;
  state.outputs = value?.outputs;
  if (observe?.file || observe?.as === "artifact") {
    close(machine, node);
    return;
  }
  if (observe) {
    const label = renderText(observe.label, lookupIn(machine, node.frame.scope));
    state.observation = { label, as: "inline", text: state.result, exact: state.exact };
  }
  settle(machine, node, "done");
}

/** Ends a step as the list that it holds has ended. */
export function concludeAsList(machine: Machine, node: Node, steps: Step[], scope: Scope): void {
  const states = steps.map(({ id }) => machine.steps.get(scope.prefix + id));
  const failure = states.find(hasFailed);
  if (failure) fail(machine, node, `${failure.id}: ${failure.error}`);
  else conclude(machine, node, valueOfList(machine, steps, scope));
}

/** Asks for the chore that stands between a step and its end; see `CommonState.closing`. */
export function close(machine: Machine, node: Node): void {
  const state = stateOf(machine, node);
  const { step, frame } = node;
  const base = taskBase(machine, node);
  state.status = "running";
  state.closing = true;
  save(machine, state);
  machine.deadlines.delete(node);
  if (state.error === undefined && !state.isRejected && step.observe) {
    const value = { result: state.result, exact: state.exact };
    setTask(machine, { ...base, kind: "observe", observe: step.observe, values: valuesFor(machine, node), value });
  } else {
    setTask(machine, { ...base, kind: "wrap-up", discard: outFiles(statesIn(machine, frame.steps, frame.scope)) });
  }
}

export function finishObservation(machine: Machine, node: Node, outcome: Outcome): void {
  if (outcome.ok) stateOf(machine, node).observation = outcome.observation;
  settle(machine, node, "done");
}

/** Files were set aside, either for a step that is being turned down or before its new round. */
export function finishWrapUp(machine: Machine, node: Node, outcome: Outcome): void {
  const state = stateOf(machine, node);
  if (!outcome.ok && !state.closing) {
    fail(machine, node, outcome.error);
  } else if (!outcome.ok) {
    // The item's files are still in place, so it is not simply left out, and no `onError` lets it go on.
    state.error = [state.error, outcome.error].filter(Boolean).join("; ");
    state.isRejected = undefined;
    settle(machine, node, "failed");
  } else if (state.closing) {
    settle(machine, node, state.isRejected ? "skipped" : "failed");
  } else {
    state.stale = undefined;
    save(machine, state);
    machine.agenda.push(node);
  }
}
