import type { Place } from "../document/place.js";
import type { Template } from "../plan.js";
import { namesIn } from "../references.js";
import { suggest } from "../suggest.js";
import { requiredVariables, variableName } from "../variables.js";
import { waitForField } from "./check-references.js";
import { warnOfPitfalls } from "./script-pitfalls.js";
import { type Node, templateAt, type Unit } from "./unit.js";

const REFERENCE = /(\\?)\{\{\s*([^\s{}.[]+)((?:\.[^\s{}]|\[["'])(?:[^\n{}|]{0,200}[^\s{}])?)?\s*\}\}/g;
const ROOTS = ["input", "inputs", "config", "steps", "trigger", "run"];
const VARIABLE = /(\$\{?)?\b(WF_(?:STEP|INPUT|CONFIG)_\w+)(:?[-=+])?/g;
const UNSPELT_VARIABLE = /WF_(STEP|INPUT|CONFIG)_(\w*(?!\w)\p{L}[\p{L}\p{M}\w]*)/gu;

export function readCommand(unit: Unit, node: Node): Template {
  const place = node.place.get("run");
  return unit.notation.command ? templateAt(unit, place, node, unit.notation.command) : [commandAt(unit, place, node)];
}

/** A command in which no reference may stand. */
export function commandAt(unit: Unit, place: Place, node: Node): string {
  return (place.text ?? "").replace(REFERENCE, (written, backslash: string, first: string, rest = "") => {
    const root = first === node.loop?.item.name ? "item" : first;
    if (root === "secret" && rest && !backslash)
      place.error(
        "only http_request can refer to a secret",
        `add "secrets: [${rest.slice(1)}]", and write "$${rest.slice(1)}"`,
        written,
      );
    const isOurs = ROOTS.includes(root) || (root === "repo" && unit.checkout !== undefined);
    if (root !== "item" && !(rest && isOurs)) return written;
    const dotted = root + rest;
    if (backslash) return written.slice(1);
    place.error("a script gets values as variables, never as {{...}}", `write "$${variableFor(dotted)}"`, written);
    return written;
  });
}

function variableFor(dotted: string): string {
  const [root = "", ...path] = namesIn(dotted);
  if (root === "steps") return variableName("STEP", ...path);
  if (root === "repo") return variableName("REPO", ...path);
  if (root === "config" || root.startsWith("input"))
    return variableName(root === "config" ? "CONFIG" : "INPUT", ...path);
  return root === "trigger" ? "WF_TRIGGER_TEXT" : variableName(root === "run" ? "RUN" : "ITEM", ...path);
}

interface Meaning {
  owner: string;
  step?: { id: string; field: string };
}

/** Gives a script an edge for each step's variable that it names, and finds the variables that would be empty or shared. */
export function linkVariables(unit: Unit, root: Place): void {
  for (const script of unit.scripts) warnOfPitfalls(script);
  if (unit.scripts.length === 0 || unit.notation.command) return;
  const meanings = findMeanings(unit, root);
  for (const script of unit.scripts) linkScript(unit, script, meanings);
}

function linkScript(unit: Unit, script: Unit["scripts"][number], meanings: Map<string, Meaning>): void {
  const { node, place, isFile, isCheck } = script;
  const code = script.code.replace(/^[ \t]*#.*/gm, "");
  const uncommented = code.replace(/\s#.*/g, "");
  for (const [written, kind, rest = ""] of uncommented.matchAll(UNSPELT_VARIABLE)) {
    const name = variableName(kind as "STEP", rest);
    if (meanings.has(name)) place.error("a shell takes only A-Z, digits and _ in a name", `write "$${name}"`, written);
  }
  const [itemField] = isFile || node.loop ? [] : requiredVariables(code).filter((name) => /^WF_ITEM(_|$)/.test(name));
  if (itemField) place.error(`$${itemField} would be empty: there is an item only inside a map`, undefined, itemField);
  for (const [, sigil, name = "", fallback] of code.matchAll(VARIABLE)) {
    const step = meanings.has(name) ? meanings.get(name)?.step : stepWithOpenFields(unit, name);
    // One file may serve several steps, and so name the step that is running it. A check is given its step's work.
    if (step && !((isFile || isCheck) && step.id === node.id))
      waitForField(unit, node, step.id, step.field, place, name);
    const isOptional = sigil === "${" && fallback !== undefined && !name.startsWith("WF_STEP_");
    if (step || meanings.has(name) || !sigil || isOptional || !uncommented.includes(name)) continue;
    const [, kind = ""] = name.split("_");
    const alike = [...meanings.keys()].filter((known) => known.startsWith(`WF_${kind}_`));
    const message = `$${name} would be empty: no ${kind === "CONFIG" ? "config value" : kind.toLowerCase()} gives it`;
    // A file may serve several workflows too, of which only some give the variable.
    if (isFile) place.warn(message, suggest(name, alike));
    else place.error(message, suggest(name, alike), name);
  }
}

/** The step that a variable belongs to, among those whose fields only running them can tell. */
function stepWithOpenFields(unit: Unit, name: string): Meaning["step"] {
  for (const { id, step } of unit.nodes.values()) {
    if (name.startsWith(variableName("STEP", id, "")) && !(step && unit.outputsOf(step)))
      return { id, field: "result" };
  }
  return undefined;
}

function findMeanings(unit: Unit, root: Place): Map<string, Meaning> {
  const meanings = new Map<string, Meaning>();
  const claim = (name: string, place: Place, meaning: Meaning): void => {
    const first = meanings.get(name);
    if (!first) meanings.set(name, meaning);
    else if (first.owner !== meaning.owner) {
      place.error(
        `${first.owner} and ${meaning.owner} would both be $${name} in a script`,
        "rename one of them, using A-Z and digits",
      );
    }
  };
  for (const [index, { name }] of unit.inputs.entries())
    claim(variableName("INPUT", name), root.get("inputs", index), { owner: `the input "${name}"` });
  for (const name of Object.keys(unit.config))
    claim(variableName("CONFIG", name), root.get("config", name).key, { owner: `config.${name}` });
  for (const { id, place, step } of unit.nodes.values()) {
    for (const field of ["result", ...Object.keys((step && unit.outputsOf(step)) ?? {})]) {
      claim(variableName("STEP", id, field), place.get("id"), { owner: `steps.${id}.${field}`, step: { id, field } });
    }
  }
  // The file with a step's whole result, and how it ended. An output that is called so keeps the name.
  for (const id of unit.nodes.keys()) {
    for (const name of ["file", "status", "error"].map((field) => variableName("STEP", id, field))) {
      if (!meanings.has(name)) meanings.set(name, { owner: `steps.${id}.result`, step: { id, field: "result" } });
    }
  }
  return meanings;
}
