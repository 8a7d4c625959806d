import { parseJson } from "../system/json.js";
import { quoted } from "../system/shorten.js";
import type { Input, Json, JsonObject } from "./plan.js";
import { asText } from "./render.js";

export interface InputProblem {
  input: string;
  problem: "missing" | "undeclared" | "invalid";
  message: string;
}

/** Converts what was given to the declared types, fills in defaults, and finds every problem. */
export function bindInputs(
  declared: Input[],
  given: Record<string, Json | undefined>,
): { values: JsonObject; problems: InputProblem[] } {
  const values: [string, Json][] = [];
  const problems: InputProblem[] = [];
  const names = declared.map(({ name }) => name);
  for (const input of Object.keys(given).filter((name) => !names.includes(name))) {
    const known = names.length > 0 ? `its inputs are ${names.join(", ")}` : "it takes none";
    problems.push({ input, problem: "undeclared", message: `there is no input "${input}" (${known})` });
  }
  for (const input of declared) {
    const { name } = input;
    const supplied = Object.hasOwn(given, name) ? given[name] : undefined;
    // Empty text is a value for text. For other types it is a blank form field or an absent reference.
    const isBlank = supplied === "" && (input.type !== "str" || (input.enum && !input.enum.includes("")));
    const raw = (isBlank ? undefined : supplied) ?? input.default ?? undefined;
    if (raw === undefined) {
      if (input.required)
        problems.push({ input: name, problem: "missing", message: `the input "${name}" is required` });
      continue;
    }
    const value = convertInput(input, raw);
    if (value !== undefined) values.push([name, value]);
    else problems.push({ input: name, problem: "invalid", message: describeMismatch(input, raw) });
  }
  return { values: Object.fromEntries(values), problems };
}

export function convertInput(input: Pick<Input, "type" | "enum">, raw: Json): Json | undefined {
  const value = CONVERTERS[input.type].convert(raw);
  if (!input.enum || value === undefined) return value;
  const allowed = input.enum.map(String);
  return (Array.isArray(value) ? value : [value]).every((one) => allowed.includes(asText(one))) ? value : undefined;
}

function describeMismatch(input: Input, raw: Json): string {
  const wanted = input.enum ? `one of ${input.enum.join(", ")}` : CONVERTERS[input.type].wanted;
  const got = JSON.stringify(raw);
  if (input.type === "int" && /^"?-?\d{16,}"?$/.test(got))
    return `the input "${input.name}" is too large for an int; declare it as str`;
  return `the input "${input.name}" must be ${wanted}, not ${quoted(raw)}`;
}

const TRUTHS = new Map([
  ...["true", "yes", "y", "on", "1"].map((word) => [word, true] as const),
  ...["false", "no", "n", "off", "0"].map((word) => [word, false] as const),
]);

const CONVERTERS: Record<Input["type"], { wanted: string; convert(raw: Json): Json | undefined }> = {
  str: { wanted: "text", convert: asText },
  int: {
    wanted: "a whole number",
    convert: (raw) => toNumber(raw, /^[+-]?\d+$/, Number.isSafeInteger),
  },
  float: {
    wanted: "a number such as 2.5",
    convert: (raw) => toNumber(raw, /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i, Number.isFinite),
  },
  bool: { wanted: "true or false", convert: (raw) => TRUTHS.get(asText(raw).trim().toLowerCase()) },
  list: { wanted: 'a list, as a,b,c or ["a", "b"]', convert: toList },
  file: { wanted: "a file", convert: toPath },
  path: { wanted: "a path", convert: toPath },
  repo: { wanted: "the name of a repository", convert: toPath },
};

function toNumber(raw: Json, form: RegExp, isValid: (value: number) => boolean): number | undefined {
  const text = asText(raw).trim().normalize("NFKC");
  return form.test(text) && isValid(Number(text)) ? Number(text) : undefined;
}

function toPath(raw: Json): string | undefined {
  return typeof raw === "string" && !raw.includes("\0") ? raw : undefined;
}

function toList(raw: Json): Json[] | undefined {
  if (Array.isArray(raw)) return raw;
  if (typeof raw === "object") return undefined;
  if (typeof raw !== "string") return [raw];
  if (raw.trimStart().startsWith("[")) return parseList(raw);
  return raw
    .split(/[,，\n]/)
    .map((element) => element.trim())
    .filter((element) => element !== "");
}

export function parseList(text: string): Json[] | undefined {
  try {
    const value: Json = parseJson(text);
    return Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** What a script printed, as items: a JSON list, or else its lines. */
export function splitLines(text: string): Json[] {
  return parseList(text) ?? text.split(/\r?\n/).filter((line) => line.trim() !== "");
}
