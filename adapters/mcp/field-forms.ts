import type { ElicitRequestFormParams, ElicitResult } from "@modelcontextprotocol/sdk/types.js";
import type { Field, Json, JsonObject } from "../../src/definition/plan.js";
import { asText } from "../../src/definition/render.js";
import { clip } from "../../src/system/shorten.js";

export type Form = ElicitRequestFormParams["requestedSchema"];
const LABEL_LENGTH = 100;

/** A form for an ask's fields, or for what a gate lets people edit. An option stands in it as its place in the list. */
export function formOfFields(fields: Field[]): Form {
  return {
    type: "object",
    properties: Object.fromEntries(fields.map((field) => [field.name, propertyOf(field)])),
    required: fields.filter(({ required }) => required).map(({ name }) => name),
  };
}

export function valuesOfForm(fields: Field[], content: ElicitResult["content"] = {}): JsonObject {
  const entries = fields.flatMap(({ name, options, default: offered }): [string, Json][] => {
    const given = content[name];
    // A box that opened with text and comes back empty was cleared, and must not get that text back as its default.
    const isUntouched = given === "" && (options !== undefined || offered === undefined);
    if (given === undefined || isUntouched) return [];
    if (!options) return [[name, given]];
    const optionAt = (place: unknown): Json => options[Number(place) - 1] ?? null;
    return [[name, Array.isArray(given) ? given.map(optionAt) : optionAt(given)]];
  });
  return Object.fromEntries(entries);
}

function propertyOf({ name, description, type, options, default: fallback }: Field): Form["properties"][string] {
  const title = description ?? name;
  if (options) {
    const choices = options.map((one, index) => ({ const: `${index + 1}`, title: clip(asText(one), LABEL_LENGTH) }));
    const defaults = [fallback ?? []].flat().map(asText);
    const chosen = choices.filter((_, index) => defaults.includes(asText(options[index]))).map((one) => one.const);
    return type === "list"
      ? { type: "array", title, items: { anyOf: choices }, default: chosen }
      : { type: "string", title, oneOf: choices, default: chosen[0] };
  }
  if (type === "bool") return { type: "boolean", title, default: typeof fallback === "boolean" ? fallback : undefined };
  if (type === "int" || type === "float") {
    const number = typeof fallback === "number" ? fallback : undefined;
    return { type: type === "int" ? "integer" : "number", title, default: number };
  }
  const hint = type === "file" ? "A file's path" : type === "list" ? "Several, with commas between them" : undefined;
  return { type: "string", title, description: hint, default: fallback === undefined ? undefined : asText(fallback) };
}
