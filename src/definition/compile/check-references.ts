import type { Place } from "../document/place.js";
import { ENDING_FIELDS, type JsonObject, REPO_FIELDS, type Reference } from "../plan.js";
import { checkTriggerField } from "../references.js";
import { asText, dig } from "../render.js";
import { suggest } from "../suggest.js";
import { VARIABLE_NAME } from "../variables.js";
import { requireCheckout } from "./checkout.js";
import { withAncestors } from "./order.js";
import { JSON_TYPES } from "./outputs.js";
import type { Node, Unit } from "./unit.js";

type Refuse = (message: string, hint?: string) => undefined;

const SCALARS: unknown[] = ["string", "integer", "number", "boolean"];
const LIST_HINT = "write .0 for its first item, or in a condition $count(...) for its length";

/** Checks that each reference leads somewhere, and gives its step an edge to the step that it names. */
export function checkReferences(unit: Unit): void {
  for (const found of unit.references) {
    const { reference, place, node, written } = found;
    const { root, path } = reference;
    const [name = ""] = path;
    const refuse: Refuse = (message, hint) => place.error(message, hint, written);
    if (root === "trigger") checkTriggerField(place, found);
    else if (root === "run") checkRunField(node, path.join("."), refuse);
    else if (root === "repo") checkRepoField(unit, found);
    else if (root === "secret") checkSecret(path, found.mayBeSecret, refuse);
    else if (root === "item") checkItem(node, path, refuse);
    else if (root === "steps") checkStep(unit, found);
    else if (root === "config" && dig(unit.config, path) === undefined)
      refuse(`config has no "${path.join(".")}"`, suggest(name, Object.keys(unit.config)));
    else if (root === "input") {
      const names = unit.inputs.map((input) => input.name);
      if (!names.includes(name))
        refuse(`no input is called "${name}"`, suggest(name, names) ?? 'declare it under "inputs"');
      else if (path.length > 1 && SCALARS.includes(schemaOf(unit, { root, path: [name] }).type))
        refuse(`the input "${name}" has no fields`);
      else if (isFieldOfList(schemaOf(unit, { root, path: [name] }).type, path[1]))
        refuse(`the input "${name}" is a list, and has no fields`, LIST_HINT);
    }
  }
}

function checkRepoField(unit: Unit, { reference, place, written }: Unit["references"][number]): void {
  const field = reference.path.join(".");
  requireCheckout(unit, place, written, written);
  if (!REPO_FIELDS.includes(field)) place.error(`a repository has no "${field}"`, suggest(field, REPO_FIELDS), written);
}

function checkSecret(path: string[], isAllowed: boolean | undefined, refuse: Refuse): void {
  const name = path.join(".");
  if (!VARIABLE_NAME.test(name)) refuse("this is not the name of a variable", "write {{secret.NAME}}, as in .env");
  else if (!isAllowed)
    refuse(
      "only http_request can refer to a secret",
      `give a script or an agent "secrets: [${name}]", and use $${name}`,
    );
}

function checkItem(node: Node | undefined, [field]: string[], refuse: Refuse): void {
  const wrong = field === undefined ? undefined : node?.loop?.item.problemWith(field);
  if (!node?.loop) refuse("there is an item only inside a map");
  else if (wrong) refuse(wrong.problem, wrong.hint);
}

function checkRunField(node: Node | undefined, field: string, refuse: Refuse): void {
  if (field === "id" || field === "key" || (field === "error" && node?.isOnFailure)) return;
  refuse("a run has no such field", "write {{run.id}} or {{run.key}}, or under onFailure {{run.error}}");
}

function checkStep(unit: Unit, { reference, place, node, written }: Unit["references"][number]): undefined {
  const [id = "", field, ...rest] = reference.path;
  if (!node)
    return place.error(
      "this applies to every agent step, so it cannot refer to one",
      "move it to the step that needs it",
      written,
    );
  if (field === undefined)
    return place.error(
      "this names a step, and not what to take from it",
      `write {{steps.${id || "ID"}.result}}`,
      written,
    );
  const step = waitForField(unit, node, id, field, place, written)?.step;
  const fields = step && unit.outputsOf(step);
  if (
    (field === "status" || field === "error" || (field === "told" && step?.kind === "agent")) &&
    rest.length === 0 &&
    !fields?.[field]
  ) {
    reference.path[1] = ENDING_FIELDS[field];
    return undefined;
  }
  if (!fields) return undefined;
  const names = ["result", ...Object.keys(fields)];
  const named = field === "outputs" && !names.includes(field) && names.length > 1 ? (rest[0] ?? "result") : field;
  if (!names.includes(named)) {
    const hint = names.length > 1 ? suggest(named, names) : `use .result, or declare "${named}" under its outputs`;
    return place.error(`the step "${id}" has no output "${named}"`, hint, written);
  }
  const { type } = schemaOf(unit, { root: "steps", path: [id, field] });
  if (rest.length > 0 && SCALARS.includes(type))
    place.error(`steps.${id}.${field} is of type ${type}, and has no fields`, undefined, written);
  else if (isFieldOfList(type, rest[0]))
    place.error(`steps.${id}.${field} is a list, and has no fields`, LIST_HINT, written);
  return undefined;
}

/** Such as `.length`, which would give empty text. */
function isFieldOfList(type: unknown, field: string | undefined): boolean {
  return type === "array" && field !== undefined && !/^\d+$/.test(field);
}

/** What is known of the value that a reference gives, as JSON Schema. */
export function schemaOf(unit: Unit, reference: Reference | undefined): JsonObject {
  const [name = "", field, ...rest] = reference?.path ?? [];
  const input =
    reference?.root === "input" && field === undefined ? unit.inputs.find((one) => one.name === name) : undefined;
  if (input) return { type: JSON_TYPES[input.type], ...(input.enum && { enum: input.enum }) };
  const step = reference?.root === "steps" && rest.length === 0 ? unit.nodes.get(name)?.step : undefined;
  if (step && field === "result") return { type: "string" };
  const schema = step && dig(unit.outputsOf(step), [field ?? ""]);
  return typeof schema === "object" && schema !== null && !Array.isArray(schema) ? schema : {};
}

/** Every value that a schema allows, as text, when they can be listed. */
export function valuesOf({ type, enum: members }: JsonObject): string[] | undefined {
  if (Array.isArray(members) && type !== "array") return members.map(asText);
  return type === "boolean" ? ["true", "false"] : undefined;
}

export function waitForField(
  unit: Unit,
  node: Node,
  id: string,
  field: string,
  place: Place,
  written: string,
): Node | undefined {
  const target = unit.nodes.get(id);
  if (target?.earlyFields?.includes(field)) return target;
  if (target?.givesOutputsToItsLists && withAncestors(node.parent).includes(target)) return target;
  const map = target?.loop?.node;
  if (!map || map === node.loop?.node) return waitFor(unit, node, id, place, written);
  const hint = `use {{steps.${map.id}.outputs}}`;
  return place.error(`"${id}" runs once for each item of "${map.id}", so it has no one value here`, hint, written);
}

export function waitFor(unit: Unit, node: Node, id: string, place: Place, written?: string): Node | undefined {
  const target = unit.nodes.get(id);
  if (target) node.dependencies.push({ target, place, written });
  else
    place.error(
      `no step is called "${id}"`,
      suggest(id, unit.nodes.keys()),
      written?.includes(id) ? `.${id}.` : written,
    );
  return target;
}

/** The target of a revise, a repeat or an edit, which must be in the same list or in one around it. */
export function goBackTo(unit: Unit, node: Node, place: Place, id = place.text?.trim() ?? ""): Node | undefined {
  const target = waitFor(unit, node, id, place);
  let peer: Node | undefined = node;
  while (peer && peer.siblings !== target?.siblings) peer = peer.parent;
  if (target?.parent && !peer)
    place.error(`"${target.id}" is inside "${target.parent.id}"`, `go back to "${target.parent.id}"`);
  else if (target && node.loop && target.loop?.node !== node.loop.node)
    place.error(`"${target.id}" is outside this map, and all items share it`, "name a step inside the map");
  return target;
}
