import type { Step } from "../definition/plan.js";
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
  const [only] = written;
  const isLone = written.length === 1 && typeof only === "object" && only.root === "steps" && only.path[1] === "result";
  const exact = isLone ? valueIn(machine, scope, only.path[0] ?? "")?.exact : undefined;
  return { result: renderText(written, lookupIn(machine, scope)), exact, outputs: last?.outputs };
}

export function rootScope({ plan, run }: Machine): Scope {
  return { plan, prefix: "", workflowPrefix: "", inputs: run.inputs, runKey: run.id };
}
