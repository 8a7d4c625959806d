import { signatureOf } from "../built-ins.js";
import type { Place } from "../document/place.js";
import { read, readFields, reportType } from "../document/read.js";
import { convertInput } from "../inputs.js";
import { type Input, type JsonObject, listsIn, type Plan, type Step } from "../plan.js";
import { NAME } from "../references.js";
import { type OUTPUT_TYPES, outputSchema, outputType } from "../schema.js";

const TEXT = { type: "string" };
const FIELD_NAME = new RegExp(`^${NAME}$`, "u");

export const JSON_TYPES: Record<(typeof OUTPUT_TYPES)[number] | Input["type"], string> = {
  str: "string",
  int: "integer",
  float: "number",
  bool: "boolean",
  list: "array",
  obj: "object",
  file: "string",
  path: "string",
};

/** A step's `outputs`, as the JSON Schema of an object. */
export function readOutputs(place: Place): JsonObject | undefined {
  if (!place.exists) return undefined;
  if (!place.isMap) reportType(place, "a mapping of fields to types");
  const fields = place.entries().map((entry) => {
    if (!FIELD_NAME.test(entry.name)) entry.key.error("an output's name is letters, digits, _ and -");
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

/** The schemas of the fields that a step gives beside `result`. Undefined when only running it can tell. */
export function fieldsOf(step: Step, children: Record<string, Plan>): Record<string, JsonObject> | undefined {
  switch (step.kind) {
    case "agent":
    case "script":
      return step.schema ? (step.schema.properties as Record<string, JsonObject> | undefined) : {};
    case "capability":
      return signatureOf(step.call)?.outputs;
    case "map":
      return { outputs: { type: "array" } };
    case "gate":
      return { choice: TEXT, feedback: TEXT, by: TEXT };
    case "repeat":
      return { feedback: TEXT, rounds: { type: "integer" } };
    case "workflow":
      return children[step.call] && fieldsOfLast(children[step.call]?.steps ?? [], children);
    case "switch": {
      const options = listsIn(step).map((steps) => fieldsOfLast(steps, children));
      if (options.includes(undefined)) return undefined;
      // Cases may give one field different types.
      return Object.fromEntries(options.flatMap((fields) => Object.keys(fields ?? {}).map((name) => [name, {}])));
    }
  }
}

function fieldsOfLast(steps: Step[], children: Record<string, Plan>): Record<string, JsonObject> | undefined {
  const last = steps.findLast(({ kind }) => kind !== "gate" && kind !== "repeat");
  return last ? fieldsOf(last, children) : {};
}
