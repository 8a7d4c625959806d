import { isCancel, multiselect, select, text } from "@clack/prompts";
import { bindAnswers } from "../definition/answers.js";
import type { Field, Json, JsonObject } from "../definition/plan.js";
import { asText } from "../definition/render.js";
import { inert } from "./output.js";

const LABEL_LENGTH = 70;
const NO_OPTION = -1;
const output = process.stderr;

/** Asks for each field in turn. Undefined means that the person left off, or that the signal ended it. */
export async function askFields(fields: Field[], signal: AbortSignal): Promise<JsonObject | undefined> {
  const values: JsonObject = {};
  for (const field of fields) {
    const value = await (field.options ? pick(field, field.options, signal) : type(field, signal));
    if (isCancel(value)) return undefined;
    if (value !== undefined) values[field.name] = value as Json;
  }
  return values;
}

async function pick(field: Field, offered: Json[], signal: AbortSignal): Promise<Json | symbol | undefined> {
  const options = offered.map((option, value) => ({
    value,
    label: `${value + 1}. ${inert(asText(option)).replace(/\s+/g, " ").slice(0, LABEL_LENGTH)}`,
  }));
  const defaults = [field.default ?? []].flat().map(asText);
  const initialValues = options.map(({ value }) => value).filter((at) => defaults.includes(asText(offered[at])));
  const prompt = { message: questionFor(field), output, signal };
  if (field.type === "list") {
    const picked = await multiselect({ ...prompt, options, initialValues, required: field.required });
    return isCancel(picked) ? picked : offered.filter((_, index) => picked.includes(index));
  }
  const none = field.required || field.default !== undefined ? [] : [{ value: NO_OPTION, label: "None" }];
  const picked = await select({ ...prompt, options: [...options, ...none], initialValue: initialValues[0] });
  return isCancel(picked) ? picked : offered[picked];
}

/** Nothing typed keeps the default. A file's path is checked when the answer is sent. */
async function type(field: Field, signal: AbortSignal): Promise<string | symbol | undefined> {
  const present = field.default === undefined ? undefined : asText(field.default);
  // The prompt has one line, and would lose a text's line breaks.
  const initialValue = present?.includes("\n") ? undefined : present;
  const validate = (value = ""): string | undefined =>
    bindAnswers([field], value === "" ? {} : { [field.name]: value }).problems[0]?.message;
  const placeholder = present === initialValue ? undefined : "Type a new text, or press Enter to keep it";
  const typed = await text({ message: questionFor(field), initialValue, placeholder, validate, output, signal });
  return typed === "" ? undefined : typed;
}

const questionFor = ({ name, description, type }: Field): string =>
  inert(`${description ?? name}${type === "file" ? " (a file's path)" : ""}`);
