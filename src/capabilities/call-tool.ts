import type { Json, JsonObject } from "../definition/plan.js";
import { asText, dig, templateOf } from "../definition/render.js";
import { suggest } from "../definition/suggest.js";
import { dataOf, excerptOf, jsonIn, mustBeMapping, mustBeWritten, requiredText } from "./arguments.js";
import type { BuiltIn } from "./built-in.js";

const ERROR_LENGTH = 2000;

export const callTool: BuiltIn = {
  required: ["server", "tool"],
  optional: ["arguments"],
  problemsWith: (written) => [
    ...mustBeWritten("server", written.server),
    ...mustBeWritten("tool", written.tool),
    ...mustBeMapping("arguments", written.arguments),
  ],
  outputs: { data: {} },
  isIdempotent: false,

  missing(written, toolServers) {
    const name = templateOf(written.server).join("").trim();
    return toolServers().has(name) ? undefined : unknownServer(name, toolServers().keys());
  },

  async run(call) {
    const { written, lookup, run, context, toolServers } = call;
    const [serverName, toolName] = [requiredText(call, "server"), requiredText(call, "tool")];
    const server = toolServers().get(serverName);
    if (!server) throw new Error(unknownServer(serverName, toolServers().keys()));
    const connection = await server.connect({ run, signal: context.signal });
    try {
      const { tools = [{ name: toolName }] } = connection;
      const tool = tools.find(({ name }) => name === toolName);
      if (!tool) {
        const hint = suggest(
          toolName,
          tools.map(({ name }) => name),
        );
        throw new Error(`the server "${serverName}" has no tool called "${toolName}"${hint ? `: ${hint}` : ""}`);
      }
      const given = Object.entries((dataOf(written.arguments, lookup) ?? {}) as JsonObject);
      const input = given.map(([name, value]) => [name, asType(value, dig(tool.inputSchema, ["properties", name]))]);
      const { text, data, isError } = await connection.callTool(toolName, Object.fromEntries(input));
      if (isError) throw new Error(`the tool "${toolName}" failed: ${excerptOf(text, call, ERROR_LENGTH)}`);
      return { result: text, exact: true, outputs: { data: data ?? jsonIn(text) ?? null } };
    } finally {
      await connection.close?.();
    }
  },
};

/** A step's result is always text, and YAML makes a number of an id. A tool refuses either unless it has its type. */
function asType(value: Json, schema: Json | undefined): Json {
  const types = typesOf(schema);
  if (types.length === 0 || types.includes(undefined)) return value;
  if (!types.includes("string")) return typeof value === "string" ? (jsonIn(value) ?? value) : value;
  if (value === null && types.includes("null")) return value;
  return types.every((type) => type === "string" || type === "null") ? asText(value) : value;
}

/** An optional argument is mostly declared as a choice between its type and null. Undefined stands for any type. */
function typesOf(schema: Json | undefined): (Json | undefined)[] {
  const choices = dig(schema, ["anyOf"]) ?? dig(schema, ["oneOf"]);
  const type = dig(schema, ["type"]);
  if (type === undefined && Array.isArray(choices)) return choices.flatMap(typesOf);
  return Array.isArray(type) ? type : [type];
}

function unknownServer(name: string, known: Iterable<string>): string {
  const hint = suggest(name, known);
  return `No MCP server called "${name}" is configured${hint ? ` (${hint})` : ""}. Add \`mcpServers: { ${name}: { command: PROGRAM } }\` to cuegate.yaml.`;
}
