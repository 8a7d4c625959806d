import type { Step, Template } from "../definition/plan.js";
import { renderText } from "../definition/render.js";
import { lookupIn, valueIn } from "./lookup.js";
import type { Machine, Scope } from "./machine.js";
import type { StepValue } from "./step-state.js";
import { lastFinished } from "./tree.js";

/** What a list of steps answers: as its last step did, unless it is a workflow's and that says otherwise. */
export function valueOfList(machine: Machine, steps: Step[], scope: Scope): (StepValue & { key?: string }) | undefined {
  const last = lastFinished(machine, steps, scope);
  const written = steps === scope.plan.steps ? scope.plan.result : undefined;
  if (!written) return last;
  const exact = isExact(machine, scope, written);
  return { result: renderText(written, lookupIn(machine, scope)), exact, outputs: last?.outputs };
}

/** A lone reference to a step's result is shown as that result is. One to a list or a mapping is JSON, and no Markdown. */
function isExact(machine: Machine, scope: Scope, [only, ...rest]: Template): boolean | undefined {
  if (typeof only !== "object" || rest.length > 0) return undefined;
  const value = lookupIn(machine, scope)(only);
  if (typeof value === "object" && value !== null) return true;
  const [id = "", field] = only.path;
  return only.root === "steps" && field === "result" ? valueIn(machine, scope, id)?.exact : undefined;
}

export function rootScope({ plan, run }: Machine): Scope {
  return { plan, prefix: "", workflowPrefix: "", inputs: run.inputs, runKey: run.id };
}
