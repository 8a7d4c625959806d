import { mentioned } from "../system/shorten.js";
import { bindInputs, convertInput, type InputProblem } from "./inputs.js";
import type { Field, Json, JsonObject } from "./plan.js";
import { asText } from "./render.js";

/** Converts what a person gave to the fields' types, fills in defaults, and finds every problem. */
export function bindAnswers(
  fields: Field[],
  given: Record<string, Json | undefined>,
): { values: JsonObject; problems: InputProblem[] } {
  const choices = fields.filter(({ options }) => options);
  const isChoice = (name: string): boolean => choices.some((field) => field.name === name);
  const typed = Object.fromEntries(Object.entries(given).filter(([name]) => !isChoice(name)));
  const { values, problems } = bindInputs(
    fields.map((field) => (field.options ? { name: field.name, type: "str", required: false } : field)),
    typed,
  );
  for (const field of choices) {
    const { name, options = [] } = field;
    const raw = (Object.hasOwn(given, name) && given[name] !== "" ? given[name] : undefined) ?? field.default;
    const chosen = raw === undefined ? undefined : choose(field, raw);
    if (chosen !== undefined) values[name] = chosen;
    if (raw !== undefined && chosen === undefined) {
      const listed = options.slice(0, 20).map((option, index) => `${index + 1}. ${mentioned(asText(option))}`);
      const message = `"${name}" must be ${field.type === "list" ? "some" : "one"} of ${listed.join(", ")}`;
      problems.push({ input: name, problem: "invalid", message });
    }
  }
  for (const { name, required } of fields) {
    const isEmpty = values[name] === undefined || values[name] === "" || asText(values[name]) === "[]";
    if (required && isEmpty && !problems.some(({ input }) => input === name)) {
      problems.push({ input: name, problem: "missing", message: `"${name}" is required` });
    }
  }
  const reworded = (message: string): string =>
    message.replace(/^the input /, "").replaceAll(/\binput(s?)\b/g, "field$1");
  return { values, problems: problems.map((one) => ({ ...one, message: reworded(one.message) })) };
}

function choose({ type, options = [] }: Field, raw: Json): Json | undefined {
  if (type !== "list") return options[indexIn(options, raw)];
  // An option may have commas of its own.
  const parts = indexIn(options, raw) >= 0 ? [raw] : convertInput({ type }, raw);
  if (!Array.isArray(parts)) return undefined;
  const indexes = new Set(parts.map((part) => indexIn(options, part)));
  return indexes.has(-1) ? undefined : options.filter((_, index) => indexes.has(index));
}

/** An option is named by itself, or by its number from 1, unless the options are numbers themselves. */
function indexIn(options: Json[], raw: Json): number {
  const texts = options.map(asText);
  const text = asText(raw);
  const folded = (one: string): string => one.trim().normalize("NFKC").toLowerCase();
  const named = texts.includes(text) ? texts.indexOf(text) : texts.map(folded).indexOf(folded(text));
  if (named >= 0 || !/^\d+$/.test(folded(text)) || texts.some((one) => /^\d+$/.test(one))) return named;
  const index = Number(folded(text)) - 1;
  return index < options.length ? index : -1;
}
