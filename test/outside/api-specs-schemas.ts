import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";

const read = (name, reviver = undefined) =>
  JSON.parse(readFileSync(join(process.env.CUEGATE_OUTSIDE, "api-specs", name), "utf8"), reviver);

const ajv = new Ajv2020({ strict: false, validateFormats: false });

/** Discord ignores a field that it does not know, so its file allows any. Here that is a misspelling. */
const closed = (_key, value) =>
  value?.type && value.properties && !value.type.type ? { additionalProperties: false, ...value } : value;
const discord = read("discord-openapi.json", closed);
ajv.addSchema(discord, "discord");

const telegram = read("telegram-bot-api.json");
const PRIMITIVES = {
  String: { type: "string" },
  Integer: { type: "integer" },
  Float: { type: "number" },
  Boolean: { type: "boolean" },
  // As the loopback server records an upload.
  InputFile: { type: "object", required: ["name", "bytes"] },
};

function schemaOfType(type: string) {
  if (type.startsWith("Array of ")) return { type: "array", items: schemaOfType(type.slice("Array of ".length)) };
  return PRIMITIVES[type] ?? { $ref: `#/$defs/${type}` };
}

/** Telegram's file is in a format of its own, in which a method and a type are both lists of fields. */
function schemaOfEntry({ fields = [], subtypes }) {
  if (subtypes) return { anyOf: subtypes.map(schemaOfType) };
  return {
    type: "object",
    properties: Object.fromEntries(fields.map(({ name, types }) => [name, { anyOf: types.map(schemaOfType) }])),
    required: fields.filter(({ required }) => required).map(({ name }) => name),
    additionalProperties: false,
  };
}

const entries = Object.entries({ ...telegram.types, ...telegram.methods });
ajv.addSchema({ $defs: Object.fromEntries(entries.map(([name, entry]) => [name, schemaOfEntry(entry)])) }, "telegram");

function problemsOf(name: string, reference: string, value): string[] {
  const validate = ajv.getSchema(reference);
  return validate(value) ? [] : [`${name}: ${ajv.errorsText(validate.errors)} in ${JSON.stringify(value)}`];
}

export function discordProblems({ route, body }): string[] {
  const [method, path] = route.split(" ");
  const operation = discord.paths[path]?.[method.toLowerCase()];
  if (!operation) return [`${route} does not exist`];
  if (!operation.requestBody) return body === undefined ? [] : [`${route} takes no body`];
  const pointer = ["paths", path, method.toLowerCase(), "requestBody", "content", "application/json", "schema"];
  const escaped = pointer.map((part) => encodeURIComponent(part.replaceAll("/", "~1")));
  return problemsOf(route, `discord#/${escaped.join("/")}`, body);
}

export function telegramProblems({ method, parameters }): string[] {
  if (!telegram.methods[method]) return [`${method} does not exist`];
  return problemsOf(method, `telegram#/$defs/${method}`, parameters);
}
