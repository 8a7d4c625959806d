import type { Place } from "../document/place.js";
import { reportType } from "../document/read.js";
import {
  type Choice,
  flatten,
  type GateStep,
  type JsonObject,
  MAX_MAP_ITEMS,
  type MapStep,
  type Plan,
  type RepeatStep,
  type SwitchStep,
  type WorkflowStep,
} from "../plan.js";
import { loneReference, readArgument, readArguments } from "../references.js";
import { asText } from "../render.js";
import { quoted, suggest } from "../suggest.js";
import { goBackTo, schemaOf } from "./check-references.js";
import { pathAt } from "./fields.js";
import { checkPassedInputs } from "./inputs.js";
import { type Reading, templateAt } from "./unit.js";

const GATE_TIMEOUT_MS = 7 * 86_400_000;
const MAX_CHILD_LEVELS = 5;
const ROOT_NAMES = ["input", "inputs", "config", "steps", "trigger", "run"];

export function readMap(reading: Reading<"map">): MapStep {
  const { unit, node, fields, base, readList } = reading;
  const { as = "item", collect, concurrency, onError = "collect" } = fields;
  const body = node.place.get("do");
  if (ROOT_NAMES.includes(as))
    node.place.get("as").error(`"${as}" already means something in references`, "choose another name");
  if (body.exists && body.items().length === 0) body.error('"do" must not be empty');
  const step: MapStep = {
    ...base,
    kind: "map",
    over: readOver(reading),
    do: readList(body, as),
    collect,
    concurrency,
    onError,
  };
  unit.deferredChecks.push(() => {
    const printed = "glob" in step.over ? loneReference(step.over.glob) : undefined;
    if (printed?.root !== "steps" || printed.path[1] !== "result") return;
    // An agent's prose has lines too, so it has to give a real list.
    step.over =
      unit.nodes.get(printed.path[0] ?? "")?.step?.kind === "agent" ? { list: { template: [printed] } } : { printed };
  });
  const ids = flatten(step.do).map(({ id }) => id);
  if (collect && !ids.includes(collect))
    node.place.get("collect").error(`no step in this map is called "${collect}"`, suggest(collect, ids));
  return step;
}

function readOver({ unit, node }: Reading<"map">): MapStep["over"] {
  const place = node.place.get("over");
  const size = place.get("range");
  const expect = (template: Parameters<typeof loneReference>[0], at: Place, types: string[], wanted: string): unknown =>
    unit.deferredChecks.push(() => {
      const { type } = schemaOf(unit, loneReference(template));
      if (typeof type === "string" && !types.includes(type))
        at.error(`this must be ${wanted}, and it is of type ${type}`);
    });
  if (place.text !== undefined) {
    const glob = pathAt(unit, place, node);
    if (typeof place.json() !== "string")
      place.error("a map goes over a glob, a list or a range", `for a count, write { range: ${place.text} }`);
    expect(glob, place, ["array", "string"], "a list or a glob");
    return { glob };
  }
  const argument = readArgument(size.exists ? size : place, (text) => templateAt(unit, text, node));
  if (!place.isMap) return { list: argument };
  if (!size.exists || place.entries().length > 1) place.error("a map goes over a glob, a list or { range: N }");
  else if ("template" in argument) expect(argument.template, size, ["integer", "number", "string"], "a whole number");
  else if (!/^\d+$/.test(size.text ?? "")) reportType(size, "int");
  else if (Number(size.text) > MAX_MAP_ITEMS) size.error(`this is past the limit of ${MAX_MAP_ITEMS} items for a map`);
  return { range: argument };
}

export function readSwitch({ unit, node, base, readList }: Reading<"switch">): SwitchStep {
  const { place } = node;
  const on = templateAt(unit, place.get("on"), node);
  const listed = place.get("cases").entries();
  if (place.get("cases").exists && listed.length === 0) reportType(place.get("cases"), "a mapping of values to steps");
  if (place.get("on").text && on.every((part) => typeof part === "string") && !place.get("on").text?.includes("{{")) {
    place
      .get("on")
      .error(
        "this refers to nothing, so the same case would always be chosen",
        'write a reference, such as "{{input.kind}}"',
      );
  }
  const cases = listed.map((entry) => ({ value: entry.name, steps: readList(entry) }));
  const hasDefault = place.entries().some(({ name }) => name.toLowerCase() === "default");
  unit.deferredChecks.push(() => {
    const schema = schemaOf(unit, loneReference(on));
    // A number reads as 1, however its case spells it.
    if (schema.type === "number") for (const one of cases) one.value = one.value && String(Number(one.value));
    const values = valuesOf(schema);
    if (!values) return;
    for (const { name, key } of listed) {
      if (name !== "" && !values.includes(schema.type === "number" ? String(Number(name)) : name))
        key.error(`the value is never ${quoted(name)}`, suggest(name, values));
    }
    const missing = values.filter((value) => !cases.some((one) => one.value === value));
    if (missing.length > 0 && !hasDefault)
      place.get("cases").key.error(`no case handles ${missing.map(quoted).join(", ")}`, "add a case, or default: []");
  });
  return { ...base, kind: "switch", on, cases, default: hasDefault ? readList(place.get("default")) : undefined };
}

function valuesOf({ type, enum: members }: JsonObject): string[] | undefined {
  if (Array.isArray(members) && type !== "array") return members.map(asText);
  return type === "boolean" ? ["true", "false"] : undefined;
}

export function readGate({ unit, node, fields, base }: Reading<"gate">): GateStep {
  const { place } = node;
  const { reviseTo, maxRevisions = 10, approvers, notInitiator = false, to } = fields;
  const allow: Choice[] = [
    ...new Set<Choice>(fields.allow ?? (reviseTo ? ["approve", "revise", "reject"] : ["approve", "reject"])),
  ];
  node.isCheckpoint = true;
  if (!allow.includes("approve")) place.get("allow").error("nobody could ever pass this gate", "add approve");
  if (allow.includes("revise") && !reviseTo)
    place.get("allow").error("revise needs a step to go back to", "add reviseTo");
  if (reviseTo && !allow.includes("revise"))
    place.get("allow").error('"reviseTo" is set, and revise is not allowed', "add revise here, or remove reviseTo");
  if (reviseTo) unit.deferredChecks.push(() => goBackTo(unit, node, place.get("reviseTo")));
  const source = fields.summaryFrom ? pathAt(unit, place.get("summaryFrom"), node) : undefined;
  const value = source && loneReference(source);
  // An input that is a file stands for that file, where any other reference stands for its text.
  const isFile =
    value?.root === "input" &&
    unit.inputs.some(({ name, type }) => name === value.path[0] && (type === "file" || type === "path"));
  return {
    ...base,
    kind: "gate",
    timeoutMs: base.timeoutMs ?? GATE_TIMEOUT_MS,
    title: fields.title ? templateAt(unit, place.get("title"), node) : [node.id],
    summary: fields.summary ? templateAt(unit, place.get("summary"), node) : undefined,
    summaryFrom: source && (value && !isFile ? { value } : { glob: source }),
    allow,
    reviseTo: reviseTo?.trim(),
    maxRevisions,
    approvers,
    notInitiator,
    to,
  };
}

export function readRepeat({ unit, node, fields, base }: Reading<"repeat">): RepeatStep | undefined {
  const { place } = node;
  const { from, max = 3 } = fields;
  node.isCheckpoint = true;
  if (from) unit.deferredChecks.push(() => goBackTo(unit, node, place.get("from")));
  const feedback = fields.feedback ? templateAt(unit, place.get("feedback"), node) : undefined;
  const until = loneReference(templateAt(unit, place.get("until"), node));
  if (fields.until && !until)
    place
      .get("until")
      .error(
        '"until" must be one reference',
        'for example "{{steps.review.approved}}", with "equals" for another value than true',
      );
  if (!from || !until) return undefined;
  const equals = place.get("equals").json(true) ?? true;
  unit.deferredChecks.push(() => {
    const schema = schemaOf(unit, until);
    const values = valuesOf(schema);
    const isNumber = schema.type === "integer" || schema.type === "number";
    const canHold = values ? values.includes(asText(equals)) : !isNumber || Number.isFinite(Number(asText(equals)));
    if (!canHold)
      place
        .get("until")
        .error(
          `this is never ${asText(equals)}`,
          `set "equals" to ${values ? `one of ${values.join(", ")}` : "a number"}`,
        );
  });
  return { ...base, kind: "repeat", from: from.trim(), until, equals, feedback, max };
}

export function readWorkflowCall({ unit, node, fields, base }: Reading<"workflow">): WorkflowStep | undefined {
  const place = node.place.get("call");
  const passed = readArguments(node.place.get("with"), (text) => templateAt(unit, text, node));
  const found = fields.call ? unit.library.workflow(fields.call.trim()) : undefined;
  if (!found || "problem" in found) return found && place.error(found.problem, found.hint);
  const child = found.value;
  if (child.mode === "session") return place.error(`${child.name} is a session, which has no steps to call`);
  if (levelsUnder(child, child.children) >= MAX_CHILD_LEVELS)
    return place.error(`this goes past the limit of ${MAX_CHILD_LEVELS} levels of child workflows`);
  checkPassedInputs(node.place.get("with"), passed, child);
  for (const { name, type, default: fallback } of child.inputs) {
    const given = Object.hasOwn(passed, name) ? passed[name] : { literal: fallback };
    if (type !== "path" || !given || !("literal" in given) || !/^[/~]/.test(asText(given.literal))) continue;
    place.error(
      `a child cannot open the path of its input "${name}"`,
      "give this workflow an input of type path, and pass that",
    );
  }
  unit.children = { ...unit.children, ...child.children, [child.name]: { ...child, children: {} } };
  const steps = [child, ...Object.values(child.children)].flatMap((plan) => flatten(plan.steps));
  node.isCheckpoint = steps.some(({ kind }) => kind === "gate" || kind === "repeat");
  return { ...base, kind: "workflow", call: child.name, with: passed };
}

function levelsUnder({ steps, onFailure }: Plan, children: Record<string, Plan>): number {
  const called = new Set(
    flatten([...steps, ...onFailure]).flatMap((step) => (step.kind === "workflow" && children[step.call]) || []),
  );
  return Math.max(0, ...[...called].map((child) => 1 + levelsUnder(child, children)));
}
