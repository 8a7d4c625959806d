import type { Json } from "../../definition/plan.js";
import { parseJson } from "../../system/json.js";
import { asMarkdown, type TextPart } from "../markdown/exact-text.js";
import type { Words } from "../words/words.js";
import { spelledOut } from "./fields.js";

/** Past these, JSON is for a program to read, and stays as it is. */
const MAX_LENGTH = 12_000;
const MAX_DEPTH = 3;
const TOKEN = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
const NOTHING = "–";

type Container = Json[] | { [name: string]: Json };

const isContainer = (value: Json): value is Container => typeof value === "object" && value !== null;
const hasEntries = (value: Json): value is Container => isContainer(value) && Object.keys(value).length > 0;
const exact = (text: string): TextPart => ({ text, exact: true });

/** Turns each piece of data that stands on lines of its own into a list. One in an author's fence or sentence is left. */
export function withDataAsLists(parts: TextPart[], words: Words): TextPart[] {
  let isInFence = false;
  return parts.flatMap((part, index) => {
    if (!part.exact && (part.text.match(/^ {0,3}(```|~~~)/gm)?.length ?? 0) % 2 === 1) isInFence = !isInFence;
    const standsAlone = /(^|\n)$/.test(parts[index - 1]?.text ?? "") && /^(\n|$)/.test(parts[index + 1]?.text ?? "");
    const data = part.exact && standsAlone && !isInFence ? dataIn(part.text) : undefined;
    return data ? [...listOf(data, 0, words), ...asMarkdown("\n")] : [part];
  });
}

/** Numbers keep the digits that they were written with, so that 12.50 stays 12.50. */
function dataIn(text: string): Container | undefined {
  if (text.length > MAX_LENGTH || !/^\s*[[{]/.test(text)) return undefined;
  try {
    parseJson(text);
  } catch {
    return undefined;
  }
  const tokens = text.match(TOKEN) ?? [];
  const value: Json = JSON.parse(text.replace(TOKEN, (token) => (token.startsWith('"') ? token : `"${token}"`)));
  // A name that is given twice would lose one of its values.
  const isWhole = (JSON.stringify(value).match(TOKEN) ?? []).length === tokens.length;
  return hasEntries(value) && isWhole && depthOf(value) <= MAX_DEPTH ? value : undefined;
}

function depthOf(value: Json): number {
  return isContainer(value) ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
}

function listOf(data: Container, depth: number, words: Words): TextPart[] {
  const isList = Array.isArray(data);
  return Object.entries(data).flatMap(([name, value], index) => {
    const label = isList ? (hasEntries(value) ? asMarkdown(`\\#${index + 1}`) : []) : [exact(`${spelledOut(name)}:`)];
    const rest = hasEntries(value)
      ? [...asMarkdown("\n"), ...listOf(value, depth + 1, words)]
      : [...asMarkdown(isList ? "" : " "), exact(leafOf(value, words)), ...asMarkdown("\n")];
    return [...asMarkdown(`${"  ".repeat(depth)}- `), ...label, ...rest];
  });
}

function leafOf(value: Json, words: Words): string {
  if (typeof value === "boolean") return value ? words.yes : words.no;
  return (typeof value === "string" && value) || NOTHING;
}
