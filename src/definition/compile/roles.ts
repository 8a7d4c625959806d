import type { Place } from "../document/place.js";
import { readFields, reportType } from "../document/read.js";
import type { JsonObject } from "../plan.js";
import { roleSchema } from "../schema.js";
import { nearest } from "../suggest.js";
import { splitNames } from "./fields.js";
import { checkBans } from "./tool-bans.js";
import type { Persona, Unit } from "./unit.js";

/** `body` is the Markdown under a persona's frontmatter. */
export function readRole(place: Place, fallbackName: string, body = ""): Persona {
  const fields = place.exists ? readFields(place, roleSchema) : {};
  const { name = fallbackName, systemPrompt = body.trim() || undefined } = fields;
  const lists = {
    tools: readTools(fields.tools),
    disallowedTools: splitTools(fields.disallowedTools),
    skills: splitNames(fields.skills),
    mcpServers: splitNames(fields.mcpServers),
  };
  checkBans(place.get("disallowedTools"), lists.disallowedTools);
  return {
    role: { ...fields, ...lists, name: name.trim(), systemPrompt },
    schema: readJsonSchema(place.get("outputSchema")),
  };
}

/** In Claude Code, `*` and "All tools" mean the same as no list. They do here too, and so grant no shell. */
function readTools(written: string[] | undefined): string[] | undefined {
  return /^\s*(\*|all( tools)?)\s*$/i.test(written?.join() ?? "") ? undefined : splitTools(written);
}

/** Commas and spaces both part tools, except inside a pattern such as `Bash(git diff *)`. */
function splitTools(written: string[] | undefined): string[] | undefined {
  return splitNames(written)?.flatMap((names) => names.match(/[^\s(]+(?:\s*\([^)]*\)+)?/g) ?? []);
}

export function readRoles(place: Place): Map<string, Persona> {
  if (place.exists && !place.isMap) reportType(place, "a mapping of names to roles");
  return new Map(place.entries().map((entry) => [entry.name, readRole(entry, entry.name)]));
}

function readJsonSchema(place: Place): JsonObject | undefined {
  if (!place.exists) return undefined;
  const properties = place.get("properties");
  const isObject = place.isMap && (place.get("type").text ?? "object") === "object";
  const hasShape = properties.exists
    ? properties.isMap
    : place.get("type").exists || place.entries().some(({ name }) => /Of$|^\$ref$/.test(name));
  if (!isObject || !hasShape)
    return place.error(
      "this must be the JSON Schema of an object",
      "start it with type: object, and list its properties",
    );
  if (place.get("required").exists && !place.get("required").isList) reportType(place.get("required"), "array");
  return { type: "object", ...(place.json() as JsonObject) };
}

/** Finds the role that a step names, and freezes it into the plan. */
export function useRole(unit: Unit, place: Place): Persona | undefined {
  const name = place.text?.trim() ?? "";
  const inline = unit.inlineRoles.get(name);
  const found = inline ? { value: inline } : unit.library.persona(name);
  if ("problem" in found) {
    const near = nearest(name, unit.inlineRoles.keys());
    return place.error(found.problem, near ? `did you mean "${near}"?` : found.hint);
  }
  unit.roles.set(name, found.value.role);
  for (const wanted of found.value.role.skills ?? []) {
    const skill = unit.library.skill(wanted);
    if (skill && "value" in skill) unit.skills.set(wanted, skill.value);
    else if (skill) place.warn(skill.problem);
  }
  return found.value;
}
