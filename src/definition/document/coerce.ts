import type * as z from "zod/v4/core";
import { fold, suggest } from "../suggest.js";
import type { Place } from "./place.js";

type Definition = z.$ZodTypes["_zod"]["def"];

const TRUTHS = new Map([
  ...["true", "yes", "on"].map((word) => [word, true] as const),
  ...["false", "no", "off"].map((word) => [word, false] as const),
]);

/** Reads what was typed as what a schema expects, wherever the meaning is plain. Judging the result is left to zod. */
export function coerce(place: Place, schema: z.$ZodType): unknown {
  const definition = definitionOf(schema);
  const { tree, text } = place;
  if (!tree) return undefined;
  switch (definition.type) {
    case "string":
      return text ?? place.json();
    case "number":
      return text !== undefined && /^\s*[+-]?\d+(\.\d+)?\s*$/.test(text) ? Number(text) : place.json();
    case "boolean":
      return TRUTHS.get(text?.trim().toLowerCase() ?? "") ?? place.json();
    case "enum":
    case "literal":
      return choiceIn(place, schema) ?? place.json();
    case "array":
      return place.items().map((item) => coerce(item, definition.element));
    case "record":
      if (!place.isMap) return place.json();
      return Object.fromEntries(
        place.entries().map((entry) => [entry.name, coerce(entry, definition.valueType) ?? null]),
      );
    case "object":
      return place.isMap ? coerceFields(place, definition) : place.json();
    case "union": {
      const option = likeliest(place, definition.options);
      return option ? coerce(place, option) : place.json();
    }
    default:
      return place.json();
  }
}

const limitingFields = new WeakSet<z.$ZodType>();

/** Marks a field that limits something. Any other field that is left blank counts as absent, which would lift the limit. */
export function limiting<S extends z.$ZodType>(schema: S): S {
  limitingFields.add(schema);
  return schema;
}

/** A mapping's values by the schema's own field names. The rest are reported, unless the schema takes any field. */
export function matchFields(place: Place, definition: z.$ZodObjectDef): Map<string, Place> {
  const names = namesOf(definition);
  const takesAny = definition.catchall !== undefined && definitionOf(definition.catchall).type !== "never";
  const matched = new Map<string, Place>();
  for (const entry of place.entries()) {
    const name = names.get(fold(entry.name)) ?? (takesAny ? entry.name : undefined);
    const field = name === undefined ? undefined : definition.shape[name];
    if (field && limitingFields.has(field) && isBlank(entry))
      entry.key.error(`"${entry.name}" is blank, so it would limit nothing`, "give it a value, or remove it");
    const earlier = name === undefined ? undefined : matched.get(name);
    if (earlier) entry.key.error(`"${entry.name}" repeats "${earlier.name}"`, "remove one of them");
    else if (name !== undefined) matched.set(name, entry);
    else if (!/^(x-|\$schema$)/i.test(entry.name)) {
      const isCutOff = !entry.exists && /\s/.test(entry.name);
      const hint = isCutOff ? "inside { }, text with a comma needs quotes" : suggest(entry.name, names.values());
      entry.key.error(`unknown field "${entry.name}"`, hint);
    }
  }
  return matched;
}

const isBlank = (place: Place): boolean => !place.exists || (place.isMap && place.entries().length === 0);

function coerceFields(place: Place, definition: z.$ZodObjectDef): object {
  const fields = [...matchFields(place, definition)].flatMap(([name, entry]) => {
    const schema = Object.hasOwn(definition.shape, name) ? definition.shape[name] : definition.catchall;
    return schema && entry.exists ? [[name, coerce(entry, schema)]] : [];
  });
  return Object.fromEntries(fields);
}

const foldedNames = new WeakMap<z.$ZodObjectDef, Map<string, string>>();

function namesOf(definition: z.$ZodObjectDef): Map<string, string> {
  const names = foldedNames.get(definition) ?? new Map(Object.keys(definition.shape).map((name) => [fold(name), name]));
  foldedNames.set(definition, names);
  return names;
}

/** What a schema takes in, under its defaults, pipes and other wrappers. */
export function definitionOf(schema: z.$ZodType): Definition {
  const definition = (schema as z.$ZodTypes)._zod.def;
  if ("innerType" in definition) return definitionOf(definition.innerType);
  if (definition.type === "lazy") return definitionOf(definition.getter());
  if (definition.type !== "pipe") return definition;
  return definitionOf(definitionOf(definition.in).type === "transform" ? definition.out : definition.in);
}

function choiceIn({ text, tree }: Place, schema: z.$ZodType): unknown {
  const definition = definitionOf(schema);
  if (text === undefined || tree?.kind !== "scalar") return undefined;
  const choices: unknown[] =
    definition.type === "enum"
      ? Object.values(definition.entries)
      : definition.type === "literal"
        ? definition.values
        : [];
  const typed = text.trim();
  return choices.find((choice) => fold(String(choice)) === fold(typed) || choice === TRUTHS.get(typed.toLowerCase()));
}

function likeliest(place: Place, options: readonly z.$ZodType[]): z.$ZodType | undefined {
  const scores = options.map((option) => fit(place, option));
  const best = Math.max(...scores);
  return best > 0 ? options[scores.indexOf(best)] : undefined;
}

function fit(place: Place, option: z.$ZodType): number {
  const definition = definitionOf(option);
  if (definition.type === "union") return Math.max(...definition.options.map((inner) => fit(place, inner)));
  if (definition.type === "array") return place.isList ? 3 : 0.5;
  if (definition.type === "record") return place.isMap ? 1 : 0;
  if (definition.type === "object") {
    if (!place.isMap) return 0;
    let score = 1;
    for (const [name, field] of Object.entries(definition.shape)) {
      if (place.get(name).exists) score += choiceIn(place.get(name), field) === undefined ? 1 : 100;
    }
    return score;
  }
  if (place.text === undefined) return 0;
  if (choiceIn(place, option) !== undefined) return 4;
  return definition.type === typeof place.json() ? 3 : definition.type === "string" ? 2 : 0;
}
