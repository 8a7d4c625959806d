import { join } from "node:path";
import type { StepTask } from "../../core/task.js";
import type { Json, Reference, ScriptStep } from "../../definition/plan.js";
import { flatten } from "../../definition/plan.js";
import { asText } from "../../definition/render.js";
import { variableName } from "../../definition/variables.js";

/** Linux takes 128 KiB in one variable. */
const MAX_VALUE_BYTES = 120_000;
/** Of the variables that a script does not name, macOS leaves room for about this much. */
const MAX_UNNAMED_BYTES = 500_000;

export const OBSERVE_FOLDER = ".observe";

export interface Invocation {
  command: string;
  variables: Record<string, string>;
  notes: string[];
}

/** A script's command and its `WF_` variables. No value is ever part of the command. */
export function invocationOf(task: StepTask<ScriptStep>, spill: (name: string, text: string) => string): Invocation {
  const { run, plan, step, inputs, lookup } = task;
  const variables: Record<string, string> = {};
  const set = (name: string, value: Json | undefined): number => {
    const text = asText(value);
    const isTooBig = text.length * 3 > MAX_VALUE_BYTES && Buffer.byteLength(text) > MAX_VALUE_BYTES;
    const fitting = (isTooBig ? spill(`${task.key}.${name}`, text) : text).replaceAll("\0", "\ufffd");
    variables[name] = fitting;
    return name.length + Buffer.byteLength(fitting);
  };

  let count = 0;
  const expansionOf = (reference: Reference): string => {
    const value = lookup(reference);
    // Some shells evaluate text in a sum, commands included.
    if (reference.quote === "arithmetic" && !/^-?\d+$/.test(asText(value)))
      throw new Error(`${reference.path.join(".")} is in a sum, and is not a whole number`);
    const words = (reference.quote === "bare" && Array.isArray(value) ? value : [value]).map((word) => {
      set(`WF_REF_${++count}`, word);
      return `\${WF_REF_${count}}`;
    });
    const quote = reference.quote === "double" || reference.quote === "arithmetic" ? "" : '"';
    const joined = words.map((word) => quote + word + quote).join(" ");
    return reference.quote === "single" ? `'${joined}'` : joined;
  };
  const command = step.run.map((part) => (typeof part === "string" ? part : expansionOf(part))).join("");

  // A step that was not chosen, or has no feedback yet, gives empty text even under `set -u`.
  const named = new Set(command.match(/\bWF_STEP_\w+/g));
  for (const name of named) set(name, "");
  for (const { name } of plan.inputs) set(variableName("INPUT", name), inputs[name]);
  for (const [name, value] of Object.entries(plan.config)) set(variableName("CONFIG", name), value);
  const item = (...path: string[]): Json | undefined => lookup({ root: "item", path });
  const itemFields = typeof item() === "object" ? Object.keys(item() ?? {}) : ["name", "stem", "relative"];
  set("WF_ITEM", item());
  for (const field of itemFields)
    if (command.includes(variableName("ITEM", field))) set(variableName("ITEM", field), item(field));
  if (flatten(plan.onFailure).includes(step)) set("WF_RUN_ERROR", lookup({ root: "run", path: ["error"] }));
  set("WF_TRIGGER_TEXT", run.trigger.text);
  set("WF_RUN_ID", run.id);
  set("WF_RUN_DIR", run.workspace);
  set("WF_WORKFLOW_DIR", run.workspace);
  set("WF_OBSERVE_DIR", join(run.workspace, OBSERVE_FOLDER));

  let room = MAX_UNNAMED_BYTES;
  let leftOut = 0;
  for (const { id, kind, result, outputs } of task.upstream().reverse()) {
    const fields = kind === "map" || Array.isArray(outputs) ? { outputs } : typeof outputs === "object" ? outputs : {};
    for (const [field, value] of [...Object.entries(fields ?? {}), ["result", result] as const]) {
      const name = variableName("STEP", id, field);
      if (named.has(name)) set(name, value);
      else if (room > 0) room -= set(name, value);
      else leftOut += 1;
    }
  }
  const note = `${leftOut} variables of earlier steps did not fit in the environment. Those that the script names always do.`;
  return { command, variables, notes: leftOut > 0 ? [note] : [] };
}
