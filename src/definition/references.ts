import type { Place } from "./document/place.js";
import type { Argument, Arguments, Reference, Template } from "./plan.js";
import { suggest } from "./suggest.js";

/** A reference and the text that it was written as. */
export interface WrittenReference {
  reference: Reference;
  written: string;
}

/** Splits a value into text and references, in some dialect's notation. `item` is the enclosing map's variable. */
export type Syntax = (place: Place, item: string | undefined) => (string | WrittenReference)[];

export const NAME = "[\\p{L}\\p{M}\\p{N}_$-]+";
/** A pattern with these classes takes a third of a millisecond to make, so one that few files need is made on use. */
export const isName = (text: string): boolean => new RegExp(`^${NAME}$`, "u").test(text);
const ROOTS: Reference["root"][] = ["input", "config", "steps", "trigger", "run", "repo", "item", "secret"];
/** A field whose name is any text, as a spreadsheet's headings are: `['Cost centre']`. */
const QUOTED_FIELD = `\\[(?:'[^'\\n]+'|"[^"\\n]+")\\]`;
const DOUBLE_BRACES = new RegExp(`\\\\\\{\\{|\\{\\{\\s*(${NAME}(?:\\.${NAME}|${QUOTED_FIELD})*)\\s*\\}\\}`, "gu");
/** It starts like a reference and is none: a filter, an index, a name with a space, or a brace too few. */
const MALFORMED = /\{\{\s*([^\s.[{}]+)([.[][^\n{}]{0,100})\}{0,2}/g;
const ROOTS_OF_DATA = ["input", "inputs", "config", "steps", "trigger", "item"];

/** The names in what stands between a reference's braces. */
export function namesIn(path: string): string[] {
  const names = path.matchAll(/\[(?:'([^']+)'|"([^"]+)")\]|[^.[]+/g);
  return Array.from(names, ([plain, inSingle, inDouble]) => inSingle ?? inDouble ?? plain);
}

export const doubleBraces: Syntax = (place, item) => {
  const holdsData = (root: string): boolean => root === item || ROOTS_OF_DATA.includes(root);
  return splitOn(
    place.text ?? "",
    DOUBLE_BRACES,
    (written, inner) => {
      if (inner === undefined) return "{{";
      const [first = "", ...path] = namesIn(inner);
      // Such as a Jinja template that a prompt quotes.
      if (inner.includes("[") && !holdsData(first)) return written;
      const root = first === item ? "item" : ROOTS.find((name) => name === first);
      if (root) return { reference: { root, path }, written };
      const hint = `${suggest(first, [...ROOTS, ...(item ? [item] : [])])} (\\{{ gives plain braces)`;
      place.error(`a reference cannot start with "${first}"`, hint, written);
      return written;
    },
    (text) => {
      const [written, root, rest] = [...text.matchAll(MALFORMED)].find(([, first = ""]) => holdsData(first)) ?? [];
      if (written) place.error(`${written} is not a reference`, hintForMalformed(`${root}${rest}`.trim()), written);
    },
  );
};

function hintForMalformed(inner: string): string {
  const [, holder, field = ""] = /^([^\s|[]+)\.([^.|[\]']+)$/.exec(inner) ?? [];
  return holder && !isName(field)
    ? `if "${field}" is a field's name, write {{${holder}['${field}']}}`
    : "write names and dots only, as in {{steps.draft.result}}";
}

export function splitOn(
  text: string,
  pattern: RegExp,
  read: (written: string, inner: string | undefined, at: number) => string | WrittenReference,
  inspect?: (plain: string) => void,
): (string | WrittenReference)[] {
  const pieces: (string | WrittenReference)[] = [];
  const add = (piece: string | WrittenReference): void => {
    if (typeof piece === "string" && typeof pieces.at(-1) === "string") pieces.push(`${pieces.pop()}${piece}`);
    else if (piece !== "") pieces.push(piece);
  };
  let from = 0;
  for (const { 0: written, 1: inner, index } of text.matchAll(pattern)) {
    inspect?.(text.slice(from, index));
    add(text.slice(from, index));
    add(read(written, inner, index));
    from = index + written.length;
  }
  inspect?.(text.slice(from));
  add(text.slice(from));
  return pieces;
}

/** Data whose texts may hold references. */
export function readArgument(place: Place, template: (place: Place) => Template): Argument {
  if (place.isList) return { list: place.items().map((item) => readArgument(item, template)) };
  if (place.isMap) return { fields: readArguments(place, template) };
  const value = place.json(true) ?? null;
  const parts = typeof value === "string" ? template(place) : undefined;
  if (!parts) return { literal: value };
  return parts.every((part) => typeof part === "string") ? { literal: parts.join("") } : { template: parts };
}

export function readArguments(place: Place, template: (place: Place) => Template): Arguments {
  if (place.exists && !place.isMap) place.error(`"${place.name}" must be a mapping of names to values`);
  return Object.fromEntries(place.entries().map((entry) => [entry.name, readArgument(entry, template)]));
}

export function loneReference(template: Template): Reference | undefined {
  const [only] = template;
  return template.length === 1 && typeof only === "object" ? only : undefined;
}

export const TRIGGER_FIELDS = ["text", "source", "user", "time", "payload", "event", "conversation"];

export function checkTriggerField(place: Place, { reference, written }: WrittenReference): void {
  const [field = "", ...rest] = reference.path;
  if (!TRIGGER_FIELDS.includes(field))
    place.error(`a trigger has no "${field}"`, suggest(field, TRIGGER_FIELDS), written);
  else if (rest.length > 0 && field !== "payload")
    place.error(`trigger.${field} is text, and has no fields`, undefined, written);
}

/** Text in a trigger or a hook, where there is no run yet to refer to. */
export function triggerTemplate(place: Place): Template {
  return doubleBraces(place, undefined).map((piece) => {
    if (typeof piece === "string") return piece;
    if (piece.reference.root === "trigger") checkTriggerField(place, piece);
    else
      place.error(
        "only {{trigger.*}} can be referred to here",
        "try {{trigger.text}} or {{trigger.payload.NAME}}",
        piece.written,
      );
    return piece.reference;
  });
}
