import { lookupOf } from "../core/lookup.js";
import type { Exchange, StepStatus } from "../core/state.js";
import type { StepTask } from "../core/task.js";
import type { AgentStep, Json, JsonObject, ScriptStep, Step } from "../definition/plan.js";
import { type Lookup, referencesIn, renderArguments, renderText } from "../definition/render.js";
import type { AgentSteps } from "../steps/agent/agent-steps.js";
import { invocationOf, UnfitValue } from "../steps/script/variables.js";

/** One step as it would be carried out. Steps of one `wave` would run side by side. */
export interface Rehearsed {
  id: string;
  kind: string;
  wave: number;
  status: StepStatus;
  prompts?: Exchange[];
  command?: string;
  /** Those that the command names. */
  variables?: Record<string, string>;
  stdin?: string;
  shell?: string;
  secrets?: string[];
  /** The step whose conversation it goes on in. */
  continues?: string;
  idleTimeoutMs?: number;
  check?: string;
  call?: string;
  with?: JsonObject;
  title?: string;
  summary?: string;
  waitsFor?: string;
  /** What was decided, or why it failed. */
  ending?: string;
  out?: string;
  error?: string;
}

export function describeStep(task: StepTask, preview: AgentSteps["preview"]): Partial<Rehearsed> {
  const known = lookupOf(task);
  const lookup: Lookup = (reference) =>
    reference.root === "secret" ? `<secret ${reference.path[0]}>` : known(reference);
  const { step } = task;
  const check =
    step.check?.name === "run"
      ? step.check.command
      : step.check && `${step.check.name} ${JSON.stringify(renderArguments(step.check.with, lookup))}`;
  if (step.kind === "capability") return { call: step.call, with: renderArguments(step.with, lookup), check };
  if (step.kind === "script") return { ...describeScript(task as StepTask<ScriptStep>), secrets: step.secrets, check };
  const { secrets, idleTimeoutMs, continues, out } = step;
  const prompts = preview(task as StepTask<AgentStep>);
  return {
    prompts,
    out: out && renderText(out, lookup),
    continues: continues?.from.path[0],
    secrets,
    idleTimeoutMs,
    check,
  };
}

function describeScript(task: StepTask<ScriptStep>): Partial<Rehearsed> {
  const { env = {}, shell } = task.step;
  try {
    const { command, variables, stdin } = invocationOf(task, (name) => `<${name}, in a file>`);
    const named = new Set([...(command.match(/\bWF_\w+/g) ?? []), ...Object.keys(env)]);
    return {
      command,
      shell,
      stdin,
      variables: Object.fromEntries(Object.entries(variables).filter(([name]) => named.has(name))),
    };
  } catch (error) {
    if (error instanceof UnfitValue) return { error: error.message };
    throw error;
  }
}

/** What stands in for an element of a step's list. It has each field that the maps over that list name. */
export function standInItem(label: string, maps: Step[]): Json {
  const referred = referencesIn(maps).flatMap(({ root, path }) => (root === "item" && path.length > 0 ? [path] : []));
  const variables = JSON.stringify(maps).match(/(?<=\bWF_ITEM_)\w+/g) ?? [];
  const item: JsonObject = {};
  // The longest come last, so that a field with fields of its own ends up as a mapping.
  for (const path of [
    ...variables.map((name) => [name.toLowerCase()]),
    ...referred.sort((a, b) => a.length - b.length),
  ]) {
    let holder = item;
    for (const field of path.slice(0, -1)) {
      if (typeof holder[field] !== "object") holder[field] = {};
      holder = holder[field] as JsonObject;
    }
    holder[path.at(-1) ?? ""] = `<item.${path.join(".")}>`;
  }
  return Object.keys(item).length > 0 ? item : label;
}
