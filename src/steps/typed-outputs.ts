import { type Schema, type ValidationResult, Validator } from "@cfworker/json-schema";
import { isScalar, parseDocument } from "yaml";
import type { Reply } from "../agent/agent-port.js";
import { coerce, fieldsOf, isObject, tryJson } from "../agent/json-schema.js";
import type { Json, JsonObject } from "../definition/plan.js";
import { messageOf } from "../system/log.js";
import { shorten } from "../system/shorten.js";

export type Checked = { ok: true; outputs: JsonObject } | { ok: false; error: string };
/** `rest` is the text around a report that stood apart from it, and the whole text when it was inside a sentence. */
export type Reading = { ok: true; outputs: JsonObject; rest: string } | { ok: false; error: string };

interface Found {
  value: JsonObject;
  rest: string;
}

const MAX_DEPTH = 64;
const MAX_FRONTMATTER_LENGTH = 100_000;
const MAX_PROBLEMS = 8;
/** How many times over the text may be scanned, which keeps a flood of open braces from taking quadratic time. */
const MAX_PASSES = 16;
/** A part of a list, or of an object that was cut short, is not the report. */
const IS_MEMBER = /(?<=([{,]\s*"[^"\n]*"\s*:|\[|\}\s*,)\s*)/y;

/** Finds the report in a script's or an agent's answer: frontmatter, or else the last JSON object with a known field. */
export function readOutputs(text: string, schema: JsonObject, check = checkOutputs): Reading {
  const readings = [frontmatterIn(text, schema), jsonIn(text, schema)].flatMap((found): Reading[] => {
    if (!found) return [];
    const checked = check(found.value, schema);
    return [checked.ok ? { ...checked, rest: found.rest.trim() } : checked];
  });
  const names = Object.keys(fieldsOf(schema)).join(", ");
  const error = `no JSON object or YAML frontmatter${names ? ` with the fields ${names}` : ""} was found`;
  return readings.find(({ ok }) => ok) ?? readings[0] ?? { ok: false, error };
}

/** Reads an agent's report, from its data or else its text. Unlike a script, a model is forgiven slips of form. */
export function readReport({ text, report }: Reply, schema: JsonObject): Reading {
  if (report === undefined) return readOutputs(text, schema, checkLeniently);
  const checked = checkLeniently(report, schema);
  return checked.ok ? { ...checked, rest: text } : checked;
}

function checkLeniently(value: Json | undefined, schema: JsonObject): Checked {
  const exact = checkOutputs(value, schema);
  if (value === undefined || (exact.ok && hasKnownField(exact.outputs, schema))) return exact;
  // The fields may come wrapped, as in `{"report": {...}}`, or as the arguments of a call that is written out.
  const wrapped = isObject(value) && !hasKnownField(value, schema) ? Object.values(value) : [];
  const inner = wrapped.map((one) => coerce(one, schema)).filter((one) => isObject(one) && hasKnownField(one, schema));
  return checkOutputs(inner.length === 1 ? inner[0] : coerce(value, schema), schema);
}

export function checkOutputs(value: Json | undefined, schema: JsonObject): Checked {
  if (!isObject(value)) return { ok: false, error: "the report must be an object of fields" };
  let validation: ValidationResult;
  try {
    // The validator marks up the schema that it is given, and the plan's is shared.
    validation = new Validator(structuredClone(schema) as Schema, "2020-12", false).validate(value);
  } catch (error) {
    return { ok: false, error: `the schema could not be applied: ${messageOf(error).split(/\.?\s\s|\n/)[0]}` };
  }
  const { valid, errors } = validation;
  if (valid) return { ok: true, outputs: value };
  const causes = errors.filter(({ keyword }) => !["properties", "items", "$ref", "false"].includes(keyword));
  const problems = (causes.length > 0 ? causes : errors).slice(0, MAX_PROBLEMS).map(({ instanceLocation, error }) => {
    const field = decodeURIComponent(instanceLocation.slice(2)).replaceAll("/", ".");
    if (!field) return error.replace(/^Instance/, "the report");
    return `${field}: ${error.replace(/^Instance type/, "its type").replace(/^Instance/, "it")}`;
  });
  return { ok: false, error: problems.map((problem) => shorten(problem.replace(/\.$/, ""), 300)).join("; ") };
}

function frontmatterIn(text: string, schema: JsonObject): Found | undefined {
  const head = text.slice(0, MAX_FRONTMATTER_LENGTH);
  // A model may put a line of prose above its frontmatter, or a fence around it.
  const opening = /^(```\w*\r?\n)?---[ \t]*\r?\n/m.exec(head.slice(0, 2000));
  if (!opening) return undefined;
  const start = opening.index + opening[0].length;
  const closing = /^---[ \t]*(\r?\n|$)/m.exec(head.slice(start));
  if (!closing) return undefined;
  const value = parseFields(head.slice(start, start + closing.index), schema);
  if (!value || !hasKnownField(value, schema)) return undefined;
  const body = text.slice(start + closing.index + closing[0].length).trim();
  const unfenced = opening[1] ? body.replace(body.startsWith("```") ? /^```/ : /```$/, "") : body;
  return { value, rest: text.slice(0, opening.index) + unfenced };
}

function parseFields(yaml: string, schema: JsonObject): JsonObject | undefined {
  try {
    const document = parseDocument(yaml, { logLevel: "silent", prettyErrors: false });
    if (document.errors.length > 0) return undefined;
    // Through JSON, so that nothing that only YAML can say (a cycle, infinity) gets into a run.
    const value: Json = JSON.parse(JSON.stringify(document.toJS()));
    if (!isObject(value)) return undefined;
    for (const [name, field] of Object.entries(fieldsOf(schema))) {
      const node = document.get(name, true);
      // `version: 1.10` is the text "1.10" when the schema asks for text.
      if (isObject(field) && field.type === "string" && isScalar(node)) value[name] = node.source ?? "";
    }
    return value;
  } catch {
    return undefined;
  }
}

function jsonIn(text: string, schema: JsonObject): Found | undefined {
  const opener = /\{\s*["}]/g;
  let allowance = (text.length + 10_000) * MAX_PASSES;
  let best: { value: JsonObject; start: number; end: number; isKnown: boolean } | undefined;
  for (let match = opener.exec(text); match && allowance > 0; match = opener.exec(text)) {
    const start = match.index;
    IS_MEMBER.lastIndex = start;
    if (IS_MEMBER.test(text)) continue;
    const { end, isClosed } = scanObject(text, start);
    allowance -= end - start;
    const value = isClosed ? tryJson(text.slice(start, end)) : undefined;
    if (!isObject(value)) {
      // A failed parse throws, which costs far more than its characters do.
      if (isClosed) allowance -= 1000;
      continue;
    }
    opener.lastIndex = end;
    const isKnown = hasKnownField(value, schema);
    if (isKnown || !best?.isKnown) best = { value, start, end, isKnown };
  }
  return best && { value: best.value, rest: without(text, best.start, best.end) };
}

function scanObject(text: string, start: number): { end: number; isClosed: boolean } {
  let depth = 0;
  let isInString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (isInString) {
      if (character === "\n") return { end: at, isClosed: false };
      if (character === "\\") at++;
      else if (character === '"') isInString = false;
    } else if (character === '"') isInString = true;
    else if (character === "{" || character === "[") {
      if (++depth > MAX_DEPTH) return { end: at, isClosed: false };
    } else if ((character === "}" || character === "]") && --depth === 0) return { end: at + 1, isClosed: true };
  }
  return { end: text.length, isClosed: false };
}

function without(text: string, start: number, end: number): string {
  const before = text.slice(0, start).trimEnd();
  const after = text.slice(end).trimStart();
  const fence = /```\w*$/.exec(before.slice(-20));
  if (fence && after.startsWith("```")) return `${before.slice(0, -fence[0].length)}${after.slice(3).trimStart()}`;
  const startsLine = before === "" || text.slice(before.length, start).includes("\n");
  const endsLine = after === "" || text.slice(end, text.length - after.length).includes("\n");
  return startsLine && endsLine ? `${before}\n\n${after}` : text;
}

function hasKnownField(value: JsonObject, schema: JsonObject): boolean {
  const names = Object.keys(fieldsOf(schema));
  return names.length === 0 || names.some((name) => Object.hasOwn(value, name));
}
