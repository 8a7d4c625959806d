import * as z from "zod/mini";
import { checkChildCheckout } from "../compile/checkout.js";
import { checkPassedInputs } from "../compile/inputs.js";
import { templateAt } from "../compile/unit.js";
import type { Place } from "../document/place.js";
import { filled } from "../field-types.js";
import { type Arguments, flatten, type Plan, type WorkflowStep } from "../plan.js";
import { readArguments } from "../references.js";
import { asText } from "../render.js";
import { argumentsField, commonFields } from "./common-fields.js";
import type { Kinds, StepContext, StepKind } from "./step-kind-port.js";

const MAX_CHILD_LEVELS = 5;

const schema = z.object({ kind: z.literal("workflow"), ...commonFields, call: filled, with: argumentsField });

export const workflowKind: StepKind<WorkflowStep, typeof schema> = {
  schema,
  compile,
  outputs: ({ call }, { children, outputsOfList }) => children[call] && outputsOfList(children[call].steps),
  child: ({ call }) => call,
  graph: ({ call }) => ({ shape: "double", calls: call }),
};

function compile({ unit, node, fields, base }: StepContext<typeof schema>, kinds: Kinds): WorkflowStep | undefined {
  const place = node.place.get("call");
  const passed = readArguments(node.place.get("with"), (text) => templateAt(unit, text, node));
  const found = fields.call ? unit.library.workflow(fields.call.trim()) : undefined;
  if (!found || "problem" in found) return found && place.error(found.problem, found.hint);
  const child = found.value;
  if (child.mode === "session") return place.error(`${child.name} is a session, which has no steps to call`);
  if (levelsUnder(child, child.children, kinds) >= MAX_CHILD_LEVELS)
    return place.error(`this goes past the limit of ${MAX_CHILD_LEVELS} levels of child workflows`);
  checkPassedInputs(node.place.get("with"), passed, child);
  refuseOutsidePaths(place, passed, child);
  checkChildCheckout(unit, place, passed, child);
  unit.children = { ...unit.children, ...child.children, [child.name]: { ...child, children: {} } };
  const steps = [child, ...Object.values(child.children)].flatMap((plan) => flatten(plan.steps));
  node.isCheckpoint = steps.some((step) => kinds.kindOf(step).isCheckpoint);
  return { ...base, kind: "workflow", call: child.name, with: passed };
}

/** Only the inputs of the run itself open a path outside the workspace. */
function refuseOutsidePaths(place: Place, passed: Arguments, child: Plan): void {
  for (const { name, type, default: fallback } of child.inputs) {
    const given = Object.hasOwn(passed, name) ? passed[name] : { literal: fallback };
    if (type !== "path" || !given || !("literal" in given) || !/^[/~]/.test(asText(given.literal))) continue;
    const hint = "give this workflow an input of type path, and pass that";
    place.error(`a child cannot open the path of its input "${name}"`, hint);
  }
}

function levelsUnder({ steps, onFailure }: Plan, children: Record<string, Plan>, kinds: Kinds): number {
  const names = flatten([...steps, ...onFailure]).flatMap((step) => kinds.kindOf(step).child?.(step) ?? []);
  const called = [...new Set(names)].flatMap((name) => children[name] ?? []);
  return Math.max(0, ...called.map((child) => 1 + levelsUnder(child, children, kinds)));
}
