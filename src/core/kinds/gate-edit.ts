import type { EditTarget, Field, Json, JsonObject } from "../../definition/plan.js";
import { asText, dig } from "../../definition/render.js";
import { findState } from "../lookup.js";
import { type Machine, type Node, save } from "../machine.js";
import type { Actor } from "../state.js";
import { outOf, type StepState } from "../step-state.js";
import type { FileText } from "../task.js";

/** What a gate's approvers may edit, each with its present value as the default. A skipped step has nothing to edit. */
export function editableAt(machine: Machine, node: Node<"gate">): Field[] | undefined {
  const fields = targetsOf(machine, node).map(([{ name, type, options, field }, state]): Field => {
    const current = currentValue(state, field);
    return { name, type, options, required: false, default: current };
  });
  return fields.length > 0 ? fields : undefined;
}

/** Puts a person's values in the place of the steps' own. Gives the names of those that differ. */
export function applyEdits(machine: Machine, node: Node<"gate">, values: JsonObject, by: Actor): string[] {
  const edited: string[] = [];
  for (const [{ name, field }, state] of targetsOf(machine, node)) {
    const was = currentValue(state, field) ?? null;
    const value = Object.hasOwn(values, name) ? values[name] : undefined;
    if (value === undefined || asText(value) === asText(was)) continue;
    if (field === "result") state.result = asText(value);
    else setOutput(state, field, value);
    state.edits = [...(state.edits ?? []), { field, was, by, at: machine.world.now }];
    save(machine, state);
    edited.push(name);
  }
  return edited;
}

/** The `out` files of the steps whose results have been edited, as they should now be. */
export function editedFiles(machine: Machine, node: Node<"gate">, names: string[]): FileText[] {
  return targetsOf(machine, node).flatMap(([{ name, field }, state]) => {
    const path = outOf(state);
    const changesResult = field === "result" || state.result === JSON.stringify(state.outputs, null, 2);
    return names.includes(name) && changesResult && path !== undefined ? [{ path, text: state.result ?? "" }] : [];
  });
}

function targetsOf(machine: Machine, { step, frame }: Node<"gate">): [EditTarget, StepState][] {
  return (step.edit ?? []).flatMap((target): [EditTarget, StepState][] => {
    const state = findState(machine, frame.scope, target.step);
    return state?.status === "done" ? [[target, state]] : [];
  });
}

const currentValue = (state: StepState, field: string): Json | undefined =>
  field === "result" ? state.result : dig(state.outputs, [field]);

/** A result that is only the outputs as JSON follows them, or a later step could still read the old value there. */
function setOutput(state: StepState, field: string, value: Json): void {
  const isEcho = isJsonOf(state.result ?? "", state.outputs);
  state.outputs = { ...(state.outputs as JsonObject | undefined), [field]: value };
  if (isEcho) state.result = JSON.stringify(state.outputs, null, 2);
}

function isJsonOf(text: string, value: Json | undefined): boolean {
  try {
    return JSON.stringify(JSON.parse(text)) === JSON.stringify(value);
  } catch {
    return false;
  }
}
