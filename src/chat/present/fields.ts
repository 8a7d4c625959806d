import type { Field, Json } from "../../definition/plan.js";
import { asText } from "../../definition/render.js";
import { bold, joined, lines, oneLine, paragraphs, type Rich, type Span } from "../markdown/span.js";
import type { Words } from "../words/words.js";

/** With the buttons that go beside them, this stays within a message's 25. */
const MAX_OPTION_BUTTONS = 20;
/** A longer option would be cut short on a button. */
const SHORT_OPTION = 24;
const VALUE_LENGTH = 160;

/** `due_date` as "Due date". */
export const spelledOut = (name: string): string =>
  name.replace(/(?<=\p{L})[_.-](?=\p{L})/gu, " ").replace(/^\p{Ll}/u, (first) => first.toUpperCase());

/** What is edited is named `STEP.FIELD`, and the step is left out unless it tells two apart. */
export function labelOf({ name }: Field, among: Field[]): string {
  const short = (one: string): string => one.slice(one.lastIndexOf(".") + 1);
  const isClear = among.filter((other) => short(other.name) === short(name)).length <= 1;
  return oneLine(spelledOut(isClear ? short(name) : name), 40);
}

export const optionsOf = ({ options, type }: Field): Json[] | undefined =>
  options ?? (type === "bool" ? [true, false] : undefined);

export function hasOptionButtons(field: Field): boolean {
  const count = optionsOf(field)?.length ?? 0;
  return count > 0 && count <= MAX_OPTION_BUTTONS;
}

/** A value in words: no brackets or quotes, and an object with a line for each of its fields. */
export function inWords(value: Json, words: Words): string {
  if (typeof value === "boolean") return value ? words.yes : words.no;
  if (Array.isArray(value)) return value.map((one) => inWords(one, words)).join(", ");
  if (value === null || typeof value !== "object") return asText(value);
  return Object.entries(value)
    .map(([name, one]) => `${spelledOut(name)}: ${inWords(one, words)}`)
    .join("\n");
}

/** Options that are numbers themselves cannot be chosen by their place. */
export function isNumbered(field: Field, words: Words): boolean {
  const texts = (field.options ?? []).map((option) => inWords(option, words));
  if (texts.some((text) => /^\d+$/.test(text))) return false;
  return texts.length > MAX_OPTION_BUTTONS || texts.some((text) => text.length > SHORT_OPTION || !/^.+$/.test(text));
}

export function optionLabels(field: Field, words: Words, length = SHORT_OPTION): string[] {
  const hasNumbers = isNumbered(field, words);
  return (optionsOf(field) ?? []).map((option, index) => {
    const text = oneLine(inWords(option, words), length);
    return hasNumbers ? `${index + 1}. ${text}` : text || "–";
  });
}

export function isChosen(field: Field, option: Json, value: Json | undefined): boolean {
  const chosen = field.type === "list" && Array.isArray(value) ? value : [value];
  return chosen.some((one) => one !== undefined && asText(one) === asText(option));
}

/** What has to be typed for it. */
export function wantedForField(field: Field, words: Words): string {
  if (!field.options) return field.isTime ? words.aTime : words.type[field.type];
  if (isNumbered(field, words)) return field.type === "list" ? words.optionNumbers : words.optionNumber;
  const choices = oneLine(optionLabels(field, words).join(", "), 300);
  return field.type === "list" ? words.someOf(choices) : words.oneOf(choices);
}

/** One line for each field, with its value cut short. */
export function valueLines(
  fields: Field[],
  among: Field[],
  valueFor: (field: Field) => Json | undefined,
  words: Words,
): Rich {
  const length = Math.min(VALUE_LENGTH, Math.floor(1000 / fields.length));
  const line = (field: Field): Rich => {
    const value = valueFor(field);
    const labels = optionLabels(field, words).filter((_, at) => isChosen(field, field.options?.[at] ?? null, value));
    const text = field.options ? labels.join(", ") : inWords(value ?? "", words);
    const shown = field.type === "file" ? text.replace(/^.*\//, "") : text;
    return ["• ", bold(labelOf(field, among)), `: ${oneLine(shown, length) || words.notGiven}`];
  };
  return lines(...fields.map(line));
}

/** All that an ask asks for, with every default and every long option whole. */
export function questionList(fields: Field[], words: Words): Span[] {
  const hasLongOptions = fields.some((field) => isNumbered(field, words));
  const entries = fields.map((field) => {
    const { description, options, required, type } = field;
    const hasNumbers = isNumbered(field, words);
    const present = field.default !== undefined && !hasNumbers && inWords(field.default, words);
    const preset = hasNumbers && options?.flatMap((one, at) => (isChosen(field, one, field.default) ? at + 1 : []));
    const choose = type === "list" ? words.chooseSeveral : words.chooseOne;
    const needsList = options && !hasNumbers && (fields.length > 1 || type === "list" || !hasOptionButtons(field));
    const notes = [
      description && oneLine(description, 200),
      needsList ? optionLabels(field, words).join(" / ") : hasNumbers && choose,
      type === "file" && words.type.file,
      !required && field.default === undefined && words.optional,
    ].filter(Boolean);
    const value = present || (preset ? preset.join(", ") : "");
    const heading = [
      fields.length > 1 && "• ",
      bold(labelOf(field, fields)),
      value !== "" && `: ${value}`,
      notes.length > 0 && ` (${notes.join("; ")})`,
    ];
    return hasNumbers ? numberedOptions(heading, options ?? [], words) : heading;
  });
  return joined(entries, hasLongOptions ? "\n\n" : "\n");
}

function numberedOptions(heading: Rich, options: Json[], words: Words): Rich {
  const texts = options.map((option) => inWords(option, words));
  const numbered = texts.map((text, index): Rich => [bold(`${index + 1}.`), ` ${text}`]);
  const isTight = texts.every((text) => text.length <= SHORT_OPTION * 2 && !text.includes("\n"));
  return isTight ? lines(heading, ...numbered) : paragraphs(heading, ...numbered);
}
