import type { Field, Json } from "../../definition/plan.js";
import { asText } from "../../definition/render.js";
import { clip } from "../../system/shorten.js";
import { actionOf } from "../actions.js";
import type { Form, FormField, Incoming } from "../platform-port.js";
import { isChosen, labelOf, optionLabels, optionsOf, wantedForField } from "../present/fields.js";
import type { Words } from "../words/words.js";
import type { Draft } from "./draft.js";

/** What the port promises of every platform's forms. */
const FORM = { fields: 5, options: 25, labelLength: 68, textLength: 3000 };

const nameAt = (index: number): string => `field-${index}`;

/** A value as it would be typed. */
export function asTyped(value: Json | undefined): string {
  const isSimple = (one: Json): boolean => typeof one === "string" && /^[^\s,，[]([^,，\n]*[^\s,，])?$/.test(one);
  return Array.isArray(value) && value.every(isSimple) ? value.join(", ") : asText(value ?? "");
}

/** A form would cut a longer text short, and the person would send that as their edit. */
export function fitsForm(draft: Draft, field: Field): boolean {
  if (field.type === "file") return false;
  return field.options ? field.options.length > 0 : asTyped(draft.valueFor(field)).length <= FORM.textLength;
}

/** A form for the first few of these fields, which opens with their present values. */
export function formFor(draft: Draft, fields: Field[], words: Words): Form {
  return {
    action: actionOf("values", draft.subject()),
    title: draft.gate.title.trim() || words.button.answer,
    fields: fields.slice(0, FORM.fields).map((field) => formField(draft, field, words)),
  };
}

function formField(draft: Draft, field: Field, words: Words): FormField {
  const value = draft.valueFor(field);
  const options = optionsOf(field);
  const label = labelOf(field, draft.fields);
  const common = {
    name: nameAt(draft.fields.indexOf(field)),
    label: field.description ? `${label}: ${field.description}` : label,
    required: field.required,
    long: field.type === "str" && !options,
  };
  if (!options || options.length > FORM.options) {
    return { ...common, placeholder: wantedForField(field, words), value: options ? undefined : asTyped(value) };
  }
  const shown = optionLabels(field, words, FORM.labelLength).map((text, index) => ({
    label: clip(text, 75),
    isChosen: isChosen(field, options[index] ?? null, value),
  }));
  // Two options may be alike, and a menu for one choice can open with only one.
  const first = shown.findIndex((option) => option.isChosen);
  const several = field.type === "list";
  return {
    ...common,
    several,
    options: several ? shown : shown.map((option, index) => ({ ...option, isChosen: index === first })),
  };
}

export function takeForm(draft: Draft, { values, chosen = {} }: Extract<Incoming, { kind: "form" }>): void {
  for (const [index, field] of draft.fields.entries()) {
    const picked = chosen[nameAt(index)]?.flatMap((place) => optionsOf(field)?.slice(place, place + 1) ?? []);
    const typed = values[nameAt(index)];
    const present = draft.valueFor(field);
    if (picked) draft.give(field, field.type === "list" ? picked : picked[0]);
    // A platform may trim what it was given, and that is no edit.
    else if (typed !== undefined) draft.give(field, typed.trim() === asTyped(present).trim() ? present : typed);
  }
}
