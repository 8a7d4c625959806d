import type { Json, JsonObject } from "../definition/plan.js";
import { isObject, tryJson } from "./json-schema.js";

export interface TextCall {
  name: string;
  input: JsonObject;
}

/** A message that ends in tool calls written as text. `calls` is empty when they cannot be read. */
export interface TextCalls {
  /** What comes before them. */
  words: string;
  markup: string;
  calls: TextCall[];
}

/** Some models put a namespace before each tag, such as `minimax:` or `｜DSML｜`. */
const SPACE = "(?:\\w{1,12}:|[|｜]{1,2}DSML[|｜]{1,2})?";
export const CALL_OPENER = [
  `<${SPACE}(?:tool_calls?|function_calls)>`,
  `<${SPACE}invoke name=`,
  "<function=",
  "\\[TOOL_CALLS\\]",
  "<[|｜](?:python_tag|tool[_▁]calls?)[|｜>_▁]",
  "<\\|channel\\|>commentary to=",
].join("|");
const CODE_OR_OPENER = new RegExp(
  `^ *(\`{3,}|~{3,})[^]*?(?:^ *\\1|(?![^]))|\`[^\`\\n]*\`|(?<opener>${CALL_OPENER})`,
  "gm",
);
/** Markup that is not followed by prose, or that was cut short before it closed. */
const ENDS_AS_CALL = /[>}\]]$/;
const HAS_CLOSED = new RegExp(`</${SPACE}(?:tool_calls?|function_calls|invoke|function)>`);
const HAS_NAME = /^[^>\]]*[>\]]\s*(?:[<{[]|[\w.:-]+\s*[<{[(])|^<[^>\n]*=/;

/** XML dialects, as the pattern of a call (its name, its body) and of an argument (its name, its value). */
const XML_FORMS: [call: RegExp, argument: RegExp][] = [
  [/<function=([\w.-]+)>([\s\S]*?)(?:<\/function>|$)/g, /<parameter=([\w.-]+)>([\s\S]*?)(?:<\/parameter>|$)/g],
  [
    new RegExp(`<${SPACE}invoke name="([\\w.-]+)">([^]*?)(?:</${SPACE}invoke>|$)`, "g"),
    new RegExp(`<${SPACE}parameter name="([\\w.-]+)"[^>]{0,40}>([^]*?)(?:</${SPACE}parameter>|$)`, "g"),
  ],
  [
    /<tool_call>\s*([\w.-]+)\s*(?=<arg_key>|<\/tool_call>)([\s\S]*?)(?:<\/tool_call>|$)/g,
    /<arg_key>([\w.-]+)<\/arg_key>\s*<arg_value>([\s\S]*?)(?:<\/arg_value>|$)/g,
  ],
];

/**
 * Finds the calls that a model wrote into its message, as it does when its server has no parser for its dialect.
 * Markup in code, or followed by prose, is an example. JSON with no markup is a call only if it names one of `tools`.
 */
export function textCallsIn(message: string, tools: string[] = []): TextCalls | undefined {
  for (const { index, groups } of message.matchAll(CODE_OR_OPENER)) {
    if (!groups?.opener) continue;
    const markup = message.slice(index).trimEnd();
    if (!HAS_NAME.test(markup.slice(0, 200))) continue;
    if (HAS_CLOSED.test(markup) && !ENDS_AS_CALL.test(markup)) return undefined;
    return { words: message.slice(0, index).trim(), markup, calls: readCalls(markup) };
  }
  // Nearly every message is prose, and a failed parse is costly.
  const calls = tools.length > 0 && message.includes("{") ? jsonCalls(message.replace(/^```\w*\n|\n```$/g, "")) : [];
  const areKnown = calls.length > 0 && calls.every(({ name }) => tools.includes(name));
  return areKnown ? { words: "", markup: message, calls } : undefined;
}

function readCalls(markup: string): TextCall[] {
  // Half of a file's content must not be written.
  if (!ENDS_AS_CALL.test(markup)) return [];
  const bodies = markup.split(/<\/?(?:tool_calls?|function_calls)>|\[TOOL_CALLS\]|<\|python_tag\|>/);
  const asJson = bodies.filter((body) => body.trim()).map(jsonCalls);
  if (asJson.every((calls) => calls.length > 0)) return asJson.flat();
  if (!HAS_CLOSED.test(markup.slice(-60))) return [];
  for (const [call, argument] of XML_FORMS) {
    const calls = [...markup.matchAll(call)].map(([, name = "", body = ""]) => ({
      name,
      input: readArguments(body, argument),
    }));
    if (calls.length > 0) return calls;
  }
  return [];
}

function readArguments(body: string, argument: RegExp): JsonObject {
  const json = tryJson(body);
  if (isObject(json)) return json;
  // A value has a line break on each side that belongs to the markup.
  const entries = [...body.matchAll(argument)].map(([, name, value = ""]) => [name, value.replace(/^\n|\n$/g, "")]);
  return Object.fromEntries(entries);
}

function jsonCalls(text: string): TextCall[] {
  const [prefix, name] = /^\s*([\w.-]+)\[ARGS\]/.exec(text) ?? [];
  const value = prefix && name ? { name, arguments: text.slice(prefix.length) } : tryJson(text);
  const calls = (Array.isArray(value) ? value : [value]).map(jsonCall);
  return calls.every((call) => call !== undefined) ? calls : [];
}

function jsonCall(value: Json | undefined): TextCall | undefined {
  if (!isObject(value)) return undefined;
  if (isObject(value.function)) return jsonCall(value.function);
  const name = value.name ?? value.tool_name;
  // With a description it is a tool's definition, which may be the very work that was asked for.
  if (typeof name !== "string" || "description" in value) return undefined;
  const given = value.arguments ?? value.parameters;
  const input = typeof given === "string" ? tryJson(given) : given;
  return isObject(input) ? { name, input } : undefined;
}
