import { bindInputs } from "../definition/inputs.js";
import type { SwitchStep, WorkflowStep } from "../definition/plan.js";
import { renderArguments, renderText } from "../definition/render.js";
import { conclude } from "./conclude.js";
import { fail, openFrame } from "./frame.js";
import { lookupIn } from "./lookup.js";
import { type Frame, type Machine, type Node, save, stateOf } from "./machine.js";
import { childPlan, childPrefix, chosenList, lastFinished } from "./tree.js";

export function enterSwitch(machine: Machine, node: Node<SwitchStep>): void {
  const state = stateOf(machine, node);
  const { step, frame } = node;
  if (state.chosen === undefined) {
    const value = renderText(step.on, lookupIn(machine, frame.scope));
    const match = step.cases.findIndex((option) => option.value === value);
    if (match < 0 && !step.default) {
      const cases = step.cases.map((option) => option.value).join(", ");
      fail(machine, node, `no case matches ${JSON.stringify(value.slice(0, 80))} (${cases}), and there is no default`);
      return;
    }
    state.chosen = match < 0 ? step.cases.length : match;
    save(machine, state);
  }
  openFrame(machine, chosenList(step, state) ?? [], frame.scope, node);
}

/** A child is part of its parent's run, so one commit covers both and neither can be left waiting for the other. */
export function enterChild(machine: Machine, node: Node<WorkflowStep>): void {
  const state = stateOf(machine, node);
  const plan = childPlan(machine.plan, node.step.call);
  if (state.inputs === undefined) {
    const given = renderArguments(node.step.with, lookupIn(machine, node.frame.scope));
    const { values, problems } = bindInputs(plan.inputs, given);
    if (problems.length > 0) {
      fail(machine, node, `${plan.name}: ${problems.map(({ message }) => message).join("; ")}`);
      return;
    }
    state.inputs = values;
    save(machine, state);
  }
  const prefix = childPrefix(node.key);
  openFrame(machine, plan.steps, { plan, prefix, workflowPrefix: prefix, inputs: state.inputs }, node);
}

/** Ends a switch or a child workflow as its list of steps ended. */
export function closeBranch(machine: Machine, node: Node, frame: Frame): void {
  const { steps, scope } = frame;
  if (frame.failure && steps === scope.plan.steps && scope.plan.onFailure.length > 0) {
    openFrame(machine, scope.plan.onFailure, scope, node);
    return;
  }
  const work = steps === scope.plan.onFailure ? scope.plan.steps : steps;
  const failure = work.map(({ id }) => machine.steps.get(scope.prefix + id)).find((one) => one?.status === "failed");
  if (failure) fail(machine, node, `${failure.id}: ${failure.error}`);
  else conclude(machine, node, lastFinished(machine, work, scope));
}
