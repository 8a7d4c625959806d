import { join } from "node:path";
import { lookupOf } from "../../core/lookup.js";
import type { StepTask, UpstreamValue } from "../../core/task.js";
import { type Json, REPO_FIELDS, type Reference, type ScriptStep, type Template } from "../../definition/plan.js";
import { asText, type Lookup, lackingField, renderText } from "../../definition/render.js";
import { isOptionalIn, requiredVariables, variableName } from "../../definition/variables.js";
import { holdsLostSecret, LOST_SECRET_ERROR } from "../../system/lost-secret.js";

/** Linux takes 128 KiB in one variable. */
const MAX_VALUE_BYTES = 120_000;
/** Of the variables that a script does not name, macOS leaves room for about this much. */
const MAX_UNNAMED_BYTES = 500_000;

export const OBSERVE_FOLDER = ".observe";

export interface Invocation {
  command: string;
  variables: Record<string, string>;
  stdin?: string;
  notes: string[];
}

/** A script cannot be given a value that it names, so it must not start. */
export class UnfitValue extends Error {}

/**
 * A script's command and its `WF_` variables. No value is ever part of the command, and none is ever cut: one that
 * does not fit is left out, or fails the step if the script names it. `fileOf` saves a step's result, and says where.
 */
export function invocationOf(task: StepTask<ScriptStep>, fileOf: (step: string, text: string) => string): Invocation {
  const lookup = lookupOf(task);
  const { command, references } = commandOf(task.step, lookup);
  const own = ownVariables(task.step, command, lookup);
  const named = new Set([...(command.match(/\bWF_\w+/g) ?? []), ...own.map(([name]) => name)]);
  // A step that was not chosen, or has no feedback yet, gives empty text even under `set -u`.
  const namedOfSteps = [...named].filter((name) => name.startsWith("WF_STEP_"));
  const variables = Object.fromEntries(namedOfSteps.map((name) => [name, ""]));
  const leftOut: string[] = [];
  let room = MAX_UNNAMED_BYTES;
  const set = (name: string, value: Json | undefined, instead = ""): void => {
    const text = asText(value);
    if (named.has(name) && holdsLostSecret(text)) throw new UnfitValue(LOST_SECRET_ERROR);
    const size = Buffer.byteLength(text);
    const problem = text.includes("\0") ? "holds a NUL character" : size > MAX_VALUE_BYTES && `has ${size} bytes`;
    if (problem && named.has(name)) {
      const limit = `A variable takes text of up to ${MAX_VALUE_BYTES} bytes`;
      throw new UnfitValue(
        `the script was not started: $${name} ${problem}. ${limit}, so ${instead}pass it as \`stdin\``,
      );
    }
    const isOptional = name.startsWith("WF_STEP_") && !named.has(name);
    if (problem || (isOptional && room <= 0)) {
      leftOut.push(name);
      return;
    }
    variables[name] = text;
    if (isOptional) room -= name.length + size;
  };

  for (const [name, value] of [...references, ...runVariables(task, lookup, command), ...own]) set(name, value);
  // The nearest steps come first, as the room may run out.
  for (const step of (task.upstream ?? []).toReversed()) {
    const fields = fieldsOf(step);
    for (const [field, value] of Object.entries(fields)) set(variableName("STEP", step.id, field), value);
    const file = variableName("STEP", step.id, "file");
    set(variableName("STEP", step.id, "result"), step.result, `read the file $${file}, or `);
    // The rest is given only to a script that names it.
    if (namedOfSteps.length === 0) continue;
    const declared = Object.keys(fields).map((field) => variableName("STEP", step.id, field));
    const isWanted = (name: string): boolean => named.has(name) && !declared.includes(name);
    if (isWanted(file)) variables[file] = fileOf(step.id, step.result ?? "");
    for (const field of ["status", "error"] as const) {
      const name = variableName("STEP", step.id, field);
      if (isWanted(name)) set(name, step[field]);
    }
  }
  const listed = `${leftOut.slice(0, 3).join(", ")}${leftOut.length > 3 ? ` and ${leftOut.length - 3} more` : ""}`;
  const note = `${listed} did not fit in the environment, and the script ran without ${leftOut.length > 1 ? "them, as it names none" : "it, as it does not name it"}.`;
  const stdin = task.step.stdin && fillIn('"stdin"', task.step.stdin, lookup);
  return { command, variables, stdin, notes: leftOut.length > 0 ? [note] : [] };
}

type Variable = [name: string, value: Json | undefined];

/** Empty text in place of a field would turn `out/$DIR` into all of `out`. */
function fillIn(what: string, template: Template, lookup: Lookup): string {
  const lacking = template.map((part) => lackingField(part, lookup)).find(Boolean);
  if (lacking) throw new UnfitValue(`the script was not started: ${what} names ${lacking}`);
  return renderText(template, lookup);
}

/** The step's `env`. A variable for which the script has a default is left unset where the item lacks its field. */
function ownVariables({ env = {} }: ScriptStep, command: string, lookup: Lookup): Variable[] {
  return Object.entries(env)
    .filter(([name, template]) => !(isOptionalIn(command, name) && template.some((part) => lackingField(part, lookup))))
    .map(([name, template]) => [name, fillIn(`$${name}`, template, lookup)]);
}

/** The fields of the map's item that the script names. */
function itemVariables({ values }: StepTask<ScriptStep>, lookup: Lookup, command: string): Variable[] {
  const item = (...path: string[]): Json | undefined => lookup({ root: "item", path });
  const whole = values.item?.file ?? item();
  const fields = Object.keys((typeof whole === "object" && whole) || {}).filter((field) => item(field) !== null);
  const variables = fields.map((field): Variable => [variableName("ITEM", field), item(field)]);
  const lacking = requiredVariables(values.item ? command : "").find(
    (name) => name.startsWith("WF_ITEM_") && !variables.some(([given]) => given === name),
  );
  if (lacking) {
    const fix = `If the field is optional, write \${${lacking}:-DEFAULT}`;
    throw new UnfitValue(`the script was not started: this item has no field for $${lacking}. ${fix}`);
  }
  return variables.filter(([name]) => command.includes(name));
}

/** Where a dialect puts references in a command, each becomes a variable, quoted for its place. */
function commandOf(step: ScriptStep, lookup: Lookup): { command: string; references: Variable[] } {
  const references: Variable[] = [];
  const expansionOf = (reference: Reference): string => {
    fillIn("its command", [reference], lookup);
    const value = lookup(reference);
    // Some shells evaluate text in a sum, commands included.
    if (reference.quote === "arithmetic" && !/^-?\d+$/.test(asText(value)))
      throw new UnfitValue(`${reference.path.join(".")} is in a sum, and is not a whole number`);
    const words = (reference.quote === "bare" && Array.isArray(value) ? value : [value]).map((word) => {
      const name = `WF_REF_${references.length + 1}`;
      references.push([name, word]);
      return `\${${name}}`;
    });
    const quote = reference.quote === "double" || reference.quote === "arithmetic" ? "" : '"';
    const joined = words.map((word) => quote + word + quote).join(" ");
    return reference.quote === "single" ? `'${joined}'` : joined;
  };
  const command = step.run.map((part) => (typeof part === "string" ? part : expansionOf(part))).join("");
  return { command, references };
}

function runVariables(task: StepTask<ScriptStep>, lookup: Lookup, command: string): Variable[] {
  const { run, plan, values, lastError } = task;
  return [
    ...plan.inputs.map(({ name }): Variable => [variableName("INPUT", name), values.inputs[name]]),
    ...Object.entries(plan.config).map(([name, value]): Variable => [variableName("CONFIG", name), value]),
    ...(run.checkout ? REPO_FIELDS : []).map(
      (field): Variable => [variableName("REPO", field), lookup({ root: "repo", path: [field] })],
    ),
    ["WF_ITEM", lookup({ root: "item", path: [] })],
    ...itemVariables(task, lookup, command),
    ...(command.includes("WF_LAST_ERROR") || lastError ? [["WF_LAST_ERROR", lastError] satisfies Variable] : []),
    ...(values.error === undefined ? [] : [["WF_RUN_ERROR", values.error] satisfies Variable]),
    ["WF_TRIGGER_TEXT", run.trigger.text],
    ["WF_RUN_ID", run.id],
    ["WF_RUN_KEY", values.runKey],
    ["WF_RUN_DIR", run.workspace],
    ["WF_WORKFLOW_DIR", run.workspace],
    ["WF_OBSERVE_DIR", join(run.workspace, OBSERVE_FOLDER)],
  ];
}

function fieldsOf({ outputs }: UpstreamValue): Record<string, Json> {
  if (Array.isArray(outputs)) return { outputs };
  return (typeof outputs === "object" && outputs) || {};
}
