import { posix } from "node:path";
import { readLength } from "../../system/read-time.js";
import { quoted } from "../../system/shorten.js";
import type { Place } from "../document/place.js";
import { checkExpression } from "../expressions/check.js";
import type { DataFields } from "../expressions/slips.js";
import type { Argument, Arguments, BuiltInCheck, Check, Observe, Template } from "../plan.js";
import { loneReference, readArgument } from "../references.js";
import { dig, templateOf } from "../render.js";
import { CHECKS, type Signature } from "../signature.js";
import { fold, suggest } from "../suggest.js";
import { schemaOf } from "./check-references.js";
import { commandAt } from "./script-variables.js";
import { type Node, templateAt, type Unit } from "./unit.js";

export function readDuration(place: Place): number | undefined {
  const text = place.text?.trim();
  if (text === undefined) return undefined;
  const length = readLength(text);
  if (length) return length;
  return place.error(
    `${quoted(text)} is not a length of time up to ten years`,
    "give seconds above 0, or a time such as 90s, 5m, 2h or 30d",
  );
}

/** A list of names, any of which may be several with commas between them. */
export function splitNames(names: string[] | undefined): string[] | undefined {
  return names
    ?.flatMap((name) => name.split(/,(?![^(]*\))/))
    .map((name) => name.trim())
    .filter(Boolean);
}

/** Reads a path or a glob. What references bring into it is checked when the step runs. */
export function pathAt(unit: Unit, place: Place, node: Node): Template {
  const template = templateAt(unit, place, node);
  refuseEscape(unit, place, template[0]);
  return template;
}

function refuseEscape(unit: Unit, place: Place, start: unknown): void {
  if (typeof start !== "string") return;
  const isOutside =
    /^\.\.(\/|$)/.test(posix.normalize(start)) ||
    /^~\//.test(start) ||
    (start.startsWith("/") && !unit.allowsAbsolutePaths);
  if (isOutside)
    place.error("this path is outside the workspace", "give a path inside it, or read through an input of type path");
}

export function readCondition(unit: Unit, node: Node): Template {
  const place = node.place.get("when");
  const template = templateAt(unit, place, node);
  // JSONata would take `input.urgent` for a field of nothing, and the step would never run.
  if (template.every((part) => typeof part === "string") && !/^(true|false)$|\$/.test(template.join("").trim())) {
    place.error("this condition refers to nothing", 'put each value in braces, as in "{{steps.read.amount}} > 500"');
  } else checkExpression(place, template, []);
  return template;
}

export function readObserve(unit: Unit, node: Node, as: Observe["as"] = "inline"): Observe {
  const place = node.place.get("observe");
  const label = place.get("label").exists ? templateAt(unit, place.get("label"), node) : [node.id];
  const file = place.get("from", "file");
  return { label, file: file.exists ? pathAt(unit, file, node) : undefined, as };
}

export function readCheck(unit: Unit, node: Node): Check | undefined {
  const place = node.place.get("check");
  if (!place.exists) return undefined;
  const [entry, extra] = place.entries();
  if (!entry || extra)
    return (extra?.key ?? place).error(
      "a step takes one check",
      "write it as check: { file_nonempty: { path: report.md } }",
    );
  if (fold(entry.name) === "run") return readCheckCommand(unit, node, entry);
  const known = Object.keys(CHECKS) as BuiltInCheck["name"][];
  const name = known.find((one) => fold(one) === fold(entry.name));
  if (!name) return entry.key.error(`no check is called "${entry.name}"`, suggest(entry.name, ["run", ...known]));
  return { name, with: readCall(unit, node, entry, name, CHECKS[name]) };
}

function readCheckCommand(unit: Unit, node: Node, place: Place): Check | undefined {
  if (!place.text?.trim()) return place.error("this must be a shell command", "write it as check: { run: npm test }");
  unit.scripts.push({ node, place, code: place.text, isFile: false, isCheck: true });
  return { name: "run", command: commandAt(unit, place, node) };
}

/** The arguments of a call, under the names that its signature has for them. */
export function readCall(unit: Unit, node: Node, place: Place, name: string, signature: Signature): Arguments {
  const { required, optional = [], paths = [], expressions = [] } = signature;
  const known = [...required, ...optional];
  const written: Arguments = {};
  const code: [Place, Template][] = [];
  const referencesBefore = unit.references.length;
  if (place.exists && !place.isMap) place.error(`"${place.name}" must be a mapping of names to values`);
  for (const entry of place.entries()) {
    const argument = readArgument(entry, (text) => templateAt(unit, text, node));
    const match = known.find((one) => fold(one) === fold(entry.name));
    if (!match) entry.key.error(`${name} takes no "${entry.name}"`, suggest(entry.name, known));
    if (!match || !entry.exists) continue;
    if (paths.includes(match)) refuseEscape(unit, entry, templateOf(argument)[0]);
    if (expressions.includes(match)) code.push([entry, templateOf(argument)]);
    written[match] = argument;
  }
  for (const [entry, template] of code) checkCode(unit, entry, template, fieldsOf(written.data));
  for (const wanted of required) if (!Object.hasOwn(written, wanted)) place.error(`${name} needs "${wanted}"`);
  for (const { argument, problem, hint } of signature.problemsWith?.(written, unit.inputs) ?? [])
    (argument ? place.get(argument) : place).error(problem, hint);
  if (signature.takesSecrets) for (const found of unit.references.slice(referencesBefore)) found.mayBeSecret = true;
  return written;
}

function fieldsOf(data: Argument | undefined): DataFields {
  if (data === undefined) return [];
  return "fields" in data ? Object.keys(data.fields) : "any";
}

function checkCode(unit: Unit, place: Place, template: Template, fields: DataFields): void {
  checkExpression(place, template, fields);
  const lone = loneReference(template);
  const isConfigText = lone?.root === "config" && typeof dig(unit.config, lone.path) === "string";
  const isInputText = lone?.root === "input" && schemaOf(unit, lone).type === "string";
  if (isConfigText || isInputText)
    place.warn("this text is a value, and is never run as JSONata", "write the expression here, with references in it");
}
