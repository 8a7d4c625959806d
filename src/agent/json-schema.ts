import type { Json, JsonObject } from "../definition/plan.js";
import { parseJson } from "../system/json.js";

const SCALARS: JsonObject[] = [{ type: "string" }, { type: "number" }, { type: "boolean" }];
/** Strict providers refuse a list with no `items`, and items with no type. */
const ANY_ITEM: JsonObject = { anyOf: [...SCALARS, { type: "object" }, { type: "array", items: { anyOf: SCALARS } }] };
const PLAIN_KEYWORDS = new Set(["type", "properties", "required", "items", "enum", "description", "title"]);

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fieldsOf({ properties }: JsonObject): JsonObject {
  return isObject(properties) ? properties : {};
}

export function tryJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** The schema as it is sent to a provider: every list says what its items are. */
export function withItems(schema: JsonObject): JsonObject {
  const mapped = mapParts(schema, withItems);
  const isBare = typesOf(schema).includes("array") && !schema.items && !schema.prefixItems;
  return isBare ? { ...mapped, items: ANY_ITEM } : mapped;
}

/** Forbids fields that are not listed, so that a model under a grammar stops once it has given those that are. */
export function closed(schema: JsonObject): JsonObject {
  const mapped = mapParts(schema, closed);
  const isCombined = ["allOf", "anyOf", "oneOf", "patternProperties"].some((keyword) => keyword in schema);
  if (isCombined) return schema;
  return Object.keys(fieldsOf(schema)).length > 0 ? { additionalProperties: false, ...mapped } : mapped;
}

/** Whether OpenAI's strict mode takes it: plain keywords, and objects whose fields are all listed and required. */
export function isStrict(schema: Json | undefined): boolean {
  if (!isObject(schema) || typeof schema.type !== "string") return false;
  const { additionalProperties, ...rest } = schema;
  if (!Object.keys(rest).every((keyword) => PLAIN_KEYWORDS.has(keyword))) return false;
  if (schema.type === "array") return isStrict(schema.items);
  if (schema.type !== "object") return true;
  const fields = Object.entries(fieldsOf(schema));
  return additionalProperties === false && fields.every(([name, field]) => isRequired(schema, name) && isStrict(field));
}

/**
 * Gives a model's value the JSON type that the schema asks for, where that has only one meaning: `"41"` for 41, a list
 * inside a string, `null` for a field that may be left out. Anything else stays, for the schema to turn down.
 */
export function coerce(value: Json, schema: Json | undefined): Json {
  if (!isObject(schema)) return value;
  const typed = retype(value, typesOf(schema));
  if (Array.isArray(typed)) return typed.map((item) => coerce(item, schema.items));
  if (typeof typed === "string" && Array.isArray(schema.enum) && !schema.enum.includes(typed)) {
    const spelling = typed.trim().toLowerCase();
    const [match, other] = schema.enum.filter((one) => typeof one === "string" && one.toLowerCase() === spelling);
    return match !== undefined && other === undefined ? match : typed;
  }
  if (!isObject(typed)) return typed;
  const fields = fieldsOf(schema);
  const entries = Object.entries(typed).flatMap(([name, given]): [string, Json][] => {
    const field = Object.hasOwn(fields, name) ? fields[name] : undefined;
    const refusesNull = isObject(field) && field.type !== undefined && !typesOf(field).includes("null");
    return given === null && refusesNull && !isRequired(schema, name) ? [] : [[name, coerce(given, field)]];
  });
  return Object.fromEntries(entries);
}

function retype(value: Json, types: Json[]): Json {
  // A fraction has lost its spelling: 1.10 would become "1.1".
  const isSpelledOneWay = typeof value === "boolean" || Number.isSafeInteger(value);
  if (isSpelledOneWay && types.length === 1 && types[0] === "string") return String(value);
  if (typeof value !== "string" || types.length === 0 || types.includes("string")) return value;
  const parsed = tryJson(/^(true|false)$/i.test(value) ? value.toLowerCase() : value);
  if (parsed === undefined || parsed === null) return value;
  if (typeof parsed === "number" && !Number.isFinite(parsed)) return value;
  const type = Array.isArray(parsed) ? "array" : typeof parsed;
  return types.includes(type) || (types.includes("integer") && Number.isInteger(parsed)) ? parsed : value;
}

function typesOf({ type = [] }: JsonObject): Json[] {
  return Array.isArray(type) ? type : [type];
}

function isRequired({ required }: JsonObject, name: string): boolean {
  return Array.isArray(required) && required.includes(name);
}

/** Changes each schema that is directly inside this one. */
function mapParts(schema: JsonObject, change: (part: JsonObject) => JsonObject): JsonObject {
  const one = (part: Json): Json => (isObject(part) ? change(part) : part);
  const entries = Object.entries(schema).map(([keyword, value]) => {
    if (["properties", "$defs", "definitions"].includes(keyword) && isObject(value)) {
      return [keyword, Object.fromEntries(Object.entries(value).map(([name, part]) => [name, one(part)]))];
    }
    if (!["items", "additionalProperties", "anyOf", "oneOf", "allOf"].includes(keyword)) return [keyword, value];
    return [keyword, Array.isArray(value) ? value.map(one) : one(value)];
  });
  return Object.fromEntries(entries);
}
