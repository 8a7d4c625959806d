import { bindInputs } from "../../definition/inputs.js";
import type { Step, WorkflowStep } from "../../definition/plan.js";
import { renderArguments } from "../../definition/render.js";
import { concludeAsList, controlStep } from "../conclude.js";
import { fail, openFrame } from "../frame.js";
import { lookupIn } from "../lookup.js";
import { type Frame, type Machine, type Namespace, type Node, save, stateOf } from "../machine.js";
import type { StepRules } from "../rules-port.js";
import { childPlan, childPrefix, listsUnder } from "../tree.js";

/** A child is part of its parent's run, so one commit covers both and neither can be left waiting for the other. */
export const childRules: StepRules<"workflow"> = {
  enter: controlStep(enterChild),
  container: {
    lists(machine, step, namespace) {
      if (!machine.steps.has(namespace.prefix + step.id)) return [];
      const inside = namespaceOf(machine, step, namespace);
      return [inside.plan.steps, inside.plan.onFailure].map((list) => [list, inside]);
    },
    enteredLists(machine, step, namespace, { inputs }) {
      const inside = namespaceOf(machine, step, namespace);
      return inputs && [[inside.plan.steps, inside]];
    },
    closeFrame: closeChild,
  },
};

function namespaceOf(machine: Machine, { id, call }: WorkflowStep, { prefix }: Namespace): Namespace {
  return { plan: childPlan(machine.plan, call), prefix: childPrefix(prefix + id) };
}

function enterChild(machine: Machine, node: Node<"workflow">): void {
  const state = stateOf(machine, node);
  const { scope } = node.frame;
  const { plan, prefix } = namespaceOf(machine, node.step, scope);
  if (state.inputs === undefined) {
    const { values, problems } = bindInputs(plan.inputs, renderArguments(node.step.with, lookupIn(machine, scope)));
    if (problems.length > 0) {
      fail(machine, node, `${plan.name}: ${problems.map(({ message }) => message).join("; ")}`);
      return;
    }
    state.inputs = values;
    save(machine, state);
  }
  const inside = { plan, prefix, workflowPrefix: prefix, inputs: state.inputs, runKey: scope.runKey };
  openFrame(machine, plan.steps, inside, node);
}

function closeChild(machine: Machine, node: Node<"workflow">, { steps, scope, failure }: Frame): void {
  const { plan } = scope;
  const hasCleanUp = steps === plan.steps && plan.onFailure.length > 0;
  if (hasCleanUp && (failure || hasFailedItem(machine, steps, scope))) openFrame(machine, plan.onFailure, scope, node);
  else concludeAsList(machine, node, plan.steps, scope);
}

/** As if the child ran alone: an `onError: continue` inside it excuses an item, and one of its caller does not. */
function hasFailedItem(machine: Machine, steps: Step[], namespace: Namespace): boolean {
  if (machine.failures.size === 0) return false;
  return steps.some(
    (step) =>
      machine.failures.has(namespace.prefix + step.id) ||
      (!step.continuesOnError &&
        [...listsUnder(machine, step, namespace)].some(([list, inside]) => hasFailedItem(machine, list, inside))),
  );
}
