import type { Place } from "../document/place.js";
import { read, readFields, reportType } from "../document/read.js";
import { convertInput } from "../inputs.js";
import type { Input, JsonObject } from "../plan.js";
import { isName } from "../references.js";
import { type OUTPUT_TYPES, outputSchema, outputType } from "../schema.js";

export const JSON_TYPES: Record<(typeof OUTPUT_TYPES)[number] | Input["type"], string> = {
  str: "string",
  int: "integer",
  float: "number",
  bool: "boolean",
  list: "array",
  obj: "object",
  file: "string",
  path: "string",
  repo: "string",
};

/** A step's `outputs`, as the JSON Schema of an object. */
export function readOutputs(place: Place): JsonObject | undefined {
  if (!place.exists) return undefined;
  if (!place.isMap) reportType(place, "a mapping of fields to types");
  const fields = place.entries().map((entry) => {
    if (!isName(entry.name)) entry.key.error("an output's name is letters, digits, _ and -");
    return [entry.name, readOutput(entry)] as const;
  });
  if (fields.length === 0) return undefined;
  return { type: "object", properties: Object.fromEntries(fields), required: fields.map(([name]) => name) };
}

function readOutput(place: Place): JsonObject {
  const { type, description } = place.isMap
    ? { type: "str" as const, ...readFields(place, outputSchema) }
    : { type: read(place, outputType), description: undefined };
  if (!type) return {};
  const schema: JsonObject = { type: JSON_TYPES[type], ...(description && { description }) };
  const members = place.get("enum");
  if (!members.exists) return schema;
  if (type !== "list" && type !== "obj") return { ...schema, enum: readEnum(members, type) };
  members.key.error(`an output of type ${type} cannot have an enum`);
  return schema;
}

export function readEnum(place: Place, type: Input["type"]): (string | number | boolean)[] {
  if (place.items().length === 0) place.error('"enum" must not be empty');
  return place.items().flatMap((member) => {
    const value =
      member.text === undefined ? undefined : convertInput({ type: type === "list" ? "str" : type }, member.text);
    if (value === undefined || typeof value === "object") member.error(`this is not a value of type ${type}`);
    return value === undefined || typeof value === "object" ? [] : [value];
  });
}

/** The fields of a step that declares its outputs. A schema that lists none, such as a `oneOf`, may give any. */
export function declaredFields({ schema }: { schema?: JsonObject }): Record<string, JsonObject> | undefined {
  return schema ? (schema.properties as Record<string, JsonObject> | undefined) : {};
}
