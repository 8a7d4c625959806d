import { flatten, listsIn, type Plan, type Step } from "../../definition/plan.js";
import { referencesIn } from "../../definition/render.js";
import { variableName } from "../../definition/variables.js";

/** Whether anything but a reader's eye gets a step's result: another step, or the parent of a child workflow. */
export function isResultUsed(step: Step, plan: Plan, isChild: boolean): boolean {
  const steps = flatten([...plan.steps, ...plan.onFailure]);
  const isReferredTo = referencesIn({ ...plan, children: undefined }).some(
    ({ root, path: [id, field] }) => root === "steps" && id === step.id && field !== "status" && field !== "error",
  );
  // The whole of the steps is searched, so that checks' commands count too.
  const code = JSON.stringify([plan.steps, plan.onFailure]);
  const isNamed = ["result", "file", "outputs"].some((field) => code.includes(variableName("STEP", step.id, field)));
  if (isReferredTo || isNamed || (isChild && plan.steps.at(-1) === step)) return true;
  const holder = steps.find((one) => listsIn(one).some((list) => list.includes(step)));
  if (!holder) return false;
  const standsForHolder =
    listsIn(holder).some((list) => list.at(-1) === step) || (holder.kind === "map" && holder.collect === step.id);
  return standsForHolder && isResultUsed(holder, plan, isChild);
}
