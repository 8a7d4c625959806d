import { extname } from "node:path";
import * as z from "zod/v4/core";
import { quoted } from "../../system/shorten.js";
import { suggest } from "../suggest.js";
import { coerce, matchFields } from "./coerce.js";
import { jsonTree } from "./json-tree.js";
import { Place } from "./place.js";
import { openSource, type Source } from "./source.js";
import { yamlTree } from "./yaml-tree.js";

/**
 * Parses a YAML file, or JSON if it is named so. The place does not exist when the file is empty or unreadable.
 * Its `source.diagnostics` gathers every problem, those found later by `read` or reported with `error` included.
 */
export function openDocument(content: string | Uint8Array, file: string): Place {
  return parseDocument(openSource(content, file));
}

export function parseDocument(source: Source): Place {
  const parse = extname(source.file).toLowerCase() === ".json" ? jsonTree : yamlTree;
  return new Place(
    source,
    source.attempt(() => parse(source.text)),
  );
}

/** The value at a place, or undefined after reporting why it does not fit. Unknown fields are reported and left out. */
export function read<S extends z.$ZodType>(place: Place, schema: S): z.output<S> | undefined {
  // An empty message marks an issue that the schema has no words of its own for.
  const result = z.safeParse(schema, coerce(place, schema), { error: () => ({ message: "" }), jitless: true });
  if (result.success) return result.data;
  for (const issue of result.error.issues) report(place, issue);
  return undefined;
}

const readByCaller = new WeakSet<z.$ZodType>();

/** Marks a field that `readFields` only looks for, because its caller reads it piece by piece. */
export function later<S extends z.$ZodType>(schema: S): S {
  readByCaller.add(schema);
  return schema;
}

/** Reads a mapping one field at a time, so that a bad field is reported and left out while the rest are kept. */
export function readFields<S extends z.$ZodObject>(place: Place, schema: S): Partial<z.output<S>> {
  if (!place.isMap) {
    reportType(place, "object");
    return {};
  }
  const matched = matchFields(place, schema._zod.def);
  const values: Record<string, unknown> = {};
  for (const [name, field] of Object.entries(schema._zod.def.shape)) {
    const entry = matched.get(name);
    if (!entry?.exists && field._zod.def.type === "optional") continue;
    if (!readByCaller.has(field)) values[name] = read(entry ?? place.get(name), field);
    else if (!entry?.exists) reportType(place.get(name), "value");
  }
  return values as Partial<z.output<S>>;
}

const WANTED: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping of fields",
  record: "a mapping",
};

function report(parent: Place, issue: z.$ZodIssue): void {
  const place = parent.get(...issue.path);
  const subject = subjectOf(place);
  if (!place.exists && issue.code !== "custom") reportType(place, "value");
  else if (issue.message) place.error(issue.message, issue.code === "custom" ? issue.params?.hint : undefined);
  else if (issue.code === "invalid_type") reportType(place, issue.expected);
  else if (issue.code === "invalid_value") reportChoice(place, issue.values);
  else if (issue.code === "invalid_union") reportUnion(place, issue);
  else if (issue.code === "too_small" && issue.origin !== "number" && issue.minimum === 1) {
    place.error(`${subject} must not be empty`);
  } else if (issue.code === "too_small") {
    place.error(`${subject} must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}${unitOf(issue)}`);
  } else if (issue.code === "too_big") {
    place.error(`${subject} must be ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}${unitOf(issue)}`);
  } else {
    const format = issue.code === "invalid_format" && issue.format !== "regex" ? `a valid ${issue.format}` : "valid";
    place.error(`${subject} is not ${format}`);
  }
}

function unitOf({ origin }: { origin: string }): string {
  return origin === "string" ? " characters long" : origin === "array" ? " items long" : "";
}

function subjectOf({ name }: Place): string {
  return name ? `"${name}"` : "this";
}

export function reportType(place: Place, expected: string): void {
  if (!place.exists) {
    place.error(`${subjectOf(place)} is missing`, "give it a value");
    return;
  }
  const found = place.text === undefined ? (place.isList ? "a list" : "a mapping") : quoted(place.text);
  const hint = expected === "string" ? hintForText(place) : undefined;
  place.error(`${subjectOf(place)} must be ${WANTED[expected] ?? expected}, not ${found}`, hint);
}

/** A space after its colon turns the address `telegram:1234` into a mapping, and quotes would not mend that. */
function hintForText(place: Place): string {
  const [only, another] = place.entries();
  const isAddress = only && !another && /^[a-z]+$/.test(only.name) && /^(-?\d+|[UW][A-Z\d]{8,})$/.test(only.text ?? "");
  const asAddress = isAddress ? `an address has no space, as in ${only.name}:${only.text}; ` : "";
  return `${asAddress}if it is meant as text, put it in quotes`;
}

function reportChoice(place: Place, choices: unknown[]): void {
  const names = choices.map(String);
  if (place.text === undefined) reportType(place, `one of ${names.join(", ")}`);
  else place.error(`${subjectOf(place)} cannot be ${quoted(place.text)}`, suggest(place.text, names));
}

/** Reports the option that came closest, or else what the options are. */
function reportUnion(place: Place, issue: z.$ZodIssueInvalidUnion): void {
  const isWrongKind = ({ path, code }: z.$ZodIssue): boolean =>
    path.length === 0 && (code === "invalid_type" || code === "invalid_value");
  const [closest] = issue.errors.filter((issues) => !issues.some(isWrongKind)).sort((a, b) => a.length - b.length);
  if (closest) {
    for (const inner of closest) report(place, inner);
    return;
  }
  const wanted = issue.errors.flat().flatMap((inner) => {
    if (inner.code === "invalid_value") return inner.values.map(String);
    return inner.code === "invalid_type" ? [WANTED[inner.expected] ?? inner.expected] : [];
  });
  if (wanted.length > 0) reportType(place, [...new Set(wanted)].join(" or "));
  else reportChoice(place, "options" in issue && Array.isArray(issue.options) ? issue.options : []);
}
