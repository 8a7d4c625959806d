import type { Argument, Arguments, Json, JsonObject, Reference, Template } from "./plan.js";

/** Gives a reference's value, or undefined when it has none (an absent input, an unchosen step). */
export type Lookup = (reference: Reference) => Json | undefined;

export function renderText(template: Template, lookup: Lookup): string {
  let text = "";
  for (const part of template) text += typeof part === "string" ? part : asText(lookup(part));
  return text;
}

/** Like `renderText`, except that a reference standing alone keeps its type. */
export function renderValue(template: Template, lookup: Lookup): Json {
  const [only] = template;
  if (template.length === 1 && typeof only === "object") return lookup(only) ?? "";
  return renderText(template, lookup);
}

export function renderArgument(argument: Argument, lookup: Lookup): Json {
  if ("template" in argument) return renderValue(argument.template, lookup);
  if ("literal" in argument) return argument.literal;
  if ("list" in argument) return argument.list.map((element) => renderArgument(element, lookup));
  return renderArguments(argument.fields, lookup);
}

export function renderArguments(fields: Arguments, lookup: Lookup): JsonObject {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, renderArgument(value, lookup)]));
}

/** An argument that is meant as one piece of text, as a template. A list or a mapping gives an empty one. */
export function templateOf(argument: Argument | undefined): Template {
  if (argument && "template" in argument) return argument.template;
  return argument && "literal" in argument ? [asText(argument.literal)] : [];
}

export function asText(value: Json | undefined): string {
  if (value === undefined || value === null) return "";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** Follows own fields only, so that `constructor` or `length` in a path finds nothing. */
export function dig(value: Json | undefined, path: readonly string[]): Json | undefined {
  let found = value;
  for (const field of path) {
    if (typeof found !== "object" || found === null) return undefined;
    if (!Object.prototype.propertyIsEnumerable.call(found, field)) return undefined;
    found = (found as JsonObject)[field];
  }
  return found;
}

/** Searches the whole of a step, so that no field with references has to be listed here. */
export function referencesIn(part: unknown): Reference[] {
  if (typeof part !== "object" || part === null) return [];
  if ("root" in part && "path" in part && Array.isArray(part.path)) return [part as Reference];
  return Object.values(part).flatMap(referencesIn);
}

/** A reference as messages name it. */
export const nameOf = ({ root, path }: Reference): string => `{{${[root, ...path].join(".")}}}`;

/** Why a reference cannot stand for empty text: it is a field that the map's item lacks. */
export function lackingField(part: Template[number], lookup: Lookup): string | undefined {
  if (typeof part === "string" || part.root !== "item" || part.path.length === 0) return undefined;
  return (lookup(part) ?? null) === null ? `item.${part.path.join(".")}, which this item lacks` : undefined;
}

/**
 * Why a path cannot be filled in. With a piece left empty it would be another path, such as a folder's parent. An
 * absent input that is the whole path just names no file, and an unchosen step may be one of several alternatives.
 */
export function gapInPath(template: Template, lookup: Lookup): string | undefined {
  for (const part of template) {
    const field = lackingField(part, lookup);
    if (field) return `names ${field}`;
    if (typeof part === "string" || template.length === 1 || (lookup(part) ?? null) !== null) continue;
    if (part.root === "input")
      return `names the input "${part.path.join(".")}", which was not given. Give it a default, or make it required`;
    if (part.root === "trigger") return `names ${nameOf(part)}, which this run lacks`;
  }
  return undefined;
}
