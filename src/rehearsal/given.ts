import { basename } from "node:path";
import { isObject } from "../agent/json-schema.js";
import type { Outcome, Success } from "../core/task.js";
import type { AnswerTo, Gate } from "../core/wait.js";
import { bindAnswers } from "../definition/answers.js";
import type { Place } from "../definition/document/place.js";
import type { Json, JsonObject, Step } from "../definition/plan.js";
import { asText } from "../definition/render.js";
import { outputsOf } from "../definition/step-kinds/table.js";
import { suggest } from "../definition/suggest.js";
import { fieldsToEdit } from "../engine/answer-values.js";
import { checkOutputs } from "../steps/typed-outputs.js";
import { itemOf } from "../workspace/files.js";
import { placeholderAnswers, placeholderValues, type Signatures, somebody } from "./placeholders.js";

export const TIMEOUT = "timeout";
const DECISIONS = ["approve", "revise", "reject", "edit", TIMEOUT];

/** Reports, at its place, whatever a step could never give. A list has a value for each time that the step runs. */
export function checkGiven(place: Place, step: Step, capabilities: Signatures): void {
  const takesFiles = step.kind === "map" && "glob" in step.over;
  if (place.items().length === 0 && !(takesFiles && place.isList))
    place.error(
      `nothing is given for "${place.name}"`,
      'leave it out, or write "" or { result: [] } for an empty result',
    );
  for (const one of place.items()) {
    if (takesFiles) checkPath(one);
    else if (step.kind === "agent" || step.kind === "script" || step.kind === "capability")
      checkWork(one, step, capabilities);
    else if (step.kind === "gate") checkDecision(one, step);
    else if (step.kind === "ask")
      checkNames(
        one,
        step.fields.map(({ name }) => name),
        `"${step.id}" asks for`,
      );
    else if (step.kind === "wait" && "event" in step.on) checkPayload(one);
    else one.key.error(`a ${step.kind} takes its course by itself`, "give the steps that it depends on, or holds");
  }
}

function checkWork(place: Place, step: Step, capabilities: Signatures): void {
  const declared = outputsOf(step, { children: {}, capabilities });
  if (!declared) return;
  if (!place.isMap) {
    const isTyped = step.kind !== "capability" && Object.keys(declared).length > 0;
    if (isTyped)
      place.error(`"${step.id}" gives outputs`, `write them as a mapping: ${Object.keys(declared).join(", ")}`);
    return;
  }
  checkNames(place, [...Object.keys(declared), "result", "error"], `"${step.id}" gives`);
  for (const field of place.entries()) {
    const schema = Object.hasOwn(declared, field.name) ? declared[field.name] : undefined;
    const checked =
      schema &&
      checkOutputs({ [field.name]: valueAt(field, isText(schema)) }, { properties: { [field.name]: schema } });
    if (checked && !checked.ok) field.error(`"${step.id}" could not give this: ${checked.error}`);
  }
}

function checkDecision(place: Place, step: Extract<Step, { kind: "gate" }>): void {
  const [entry, ...more] = place.entries();
  const choice = entry?.name ?? place.text ?? "";
  const offered = [...step.allow, ...(step.edit ? ["edit"] : []), TIMEOUT];
  if (more.length > 0) place.error("a round has one decision", "make it a list, with one for each round");
  else if (!DECISIONS.includes(choice)) place.error(`"${choice}" is no decision`, suggest(choice, offered));
  else if (!offered.includes(choice))
    place.error(`"${step.id}" does not offer ${choice}`, `it offers ${offered.join(", ")}`);
  else if (entry && (choice === "approve" || choice === TIMEOUT))
    entry.error(`${choice} takes no value`, `write ${step.id}: ${choice}`);
  else if (choice === "revise" && !entry?.text?.trim())
    place.error("a revision needs feedback", "write { revise: shorter }");
  else if (choice === "edit") checkNames(entry ?? place, step.edit?.map(({ name }) => name) ?? [], "people may edit");
}

function checkPath(place: Place): void {
  if (place.text === undefined) place.error("this must be a file's path");
}

function checkPayload(place: Place): void {
  if (!place.isMap && place.text !== TIMEOUT) place.error(`this must be the event's payload, or ${TIMEOUT}`);
}

function checkNames(place: Place, known: string[], subject: string): void {
  if (!place.isMap && place.text !== TIMEOUT) place.error(`this must be a mapping; ${subject} ${known.join(", ")}`);
  for (const { name, key } of place.entries()) {
    if (!known.includes(name)) key.error(`${subject} no "${name}"`, suggest(name, known));
  }
}

/** Where text is wanted, `1.10` keeps its digits. */
function valueAt(place: Place, wantsText: boolean): Json {
  return (wantsText ? place.text : undefined) ?? place.json() ?? null;
}

const isText = (schema: Json | undefined): boolean => isObject(schema) && schema.type === "string";

/** What is given for a step that does work. */
export function valueOfGiven(place: Place, step: Step, capabilities: Signatures): Json {
  if (!place.isMap) return valueAt(place, true);
  const declared = outputsOf(step, { children: {}, capabilities }) ?? {};
  const wantsText = (name: string): boolean =>
    Object.hasOwn(declared, name) ? isText(declared[name]) : name === "result";
  return Object.fromEntries(place.entries().map((field) => [field.name, valueAt(field, wantsText(field.name))]));
}

/** What is given takes the place of the placeholder, field by field. */
export function outcomeOfGiven(value: Json, placeholder: Success): Outcome {
  if (!isObject(value)) return { ...placeholder, result: asText(value) };
  const isOutput = (name: string): boolean => isObject(placeholder.outputs) && Object.hasOwn(placeholder.outputs, name);
  if (value.error !== undefined && !isOutput("error")) return { ok: false, error: asText(value.error) };
  const fields = Object.entries(value).filter(([name]) => name !== "result" || isOutput(name));
  if (fields.length === 0) return { ...placeholder, result: asText(value.result) };
  const outputs = { ...(placeholder.outputs as JsonObject | undefined), ...Object.fromEntries(fields) };
  return { ...placeholder, outputs, result: asText(value.result ?? outputs) };
}

export function filesOfGiven(value: Json): Outcome {
  const files = [value]
    .flat()
    .map(asText)
    .map((path) => itemOf(path, basename(path)));
  return { ok: true, items: { files } };
}

/** Options may come from earlier steps, so only here can an answer be checked in full. */
export function answersOfGiven(place: Place, gate: Gate): AnswerTo<"gate">[] {
  const [entry] = place.entries();
  const choice = gate.asks && place.isMap ? "answer" : (entry?.name ?? place.text);
  const answer = { kind: "gate", by: somebody() } as const;
  if (choice === "approve") return placeholderAnswers(gate);
  if (choice === "revise" && !gate.allow.includes(choice))
    place.error(`"${gate.step}" has had all its revisions by now`);
  else if (choice === "revise" || choice === "reject") return [{ ...answer, choice, feedback: entry?.text }];
  if (choice !== "answer" && choice !== "edit") return [];
  const fields = gate.asks ?? fieldsToEdit(gate) ?? [];
  const required = placeholderValues(fields.filter((field) => field.required));
  const wantsText = (name: string): boolean =>
    fields.some((field) => field.name === name && field.type === "str" && !field.options);
  const given = (choice === "edit" ? entry : place)?.entries() ?? [];
  const written = Object.fromEntries(given.map((one) => [one.name, valueAt(one, wantsText(one.name))]));
  const { values, problems } = bindAnswers(fields, { ...required, ...written });
  for (const { message } of problems) place.error(message);
  return problems.length > 0 ? [] : [{ ...answer, choice, values }];
}
