import { type Tree, Unreadable } from "./tree.js";
import { yamlTree } from "./yaml-tree.js";

const FIELD = /^([a-z_$][\w-]*):(?!\/\/)\s*/i;
/** Taken into a description, a list with a stray indent or a mistyped colon would give the role other tools in silence. */
const MISTYPED_TOOLS =
  /\n([ \t]+(disallowed[-_]?)?tools:|[ \t]*(disallowed[-_ ]?)?tools( +:| *[=：])|disallowed tools:)/i;
/** The labels in a description's sample dialogues, which look like fields and are not. */
const DIALOGUE_LABEL = /^(context|user|assistant|commentary|examples?)$/i;

/** A field's name, and all that stands after it up to the next field. */
interface Chunk {
  key?: string;
  head: string;
  rest: string;
}

/**
 * Parses frontmatter as Claude Code's users write it, which is often not YAML. A `key: rest of line` that does not
 * parse is that text, and a description may run on over unindented lines of examples.
 */
export function looseTree(yaml: string, base: number): Tree | undefined {
  const texts = new Map<string, string>();
  const masked = chunksOf(yaml).map((chunk) => {
    const { key, head, rest } = chunk;
    if (key === undefined || !isText(chunk)) return head + rest;
    texts.set(key, rest.replace(/^[|>][+-]?\n/, "").trim());
    // A stand-in of the same length keeps every position true.
    return `${head.trimEnd().padEnd(head.length)}${" ".repeat(rest.length - 1)}\n`;
  });
  const tree = yamlTree(masked.join(""), base);
  if (tree?.kind !== "map") return tree;
  for (const { key, value } of tree.entries) {
    const text = texts.get(key);
    if (text !== undefined) Object.assign(value, { value: text, text });
  }
  return tree;
}

function chunksOf(yaml: string): Chunk[] {
  const lines = yaml.split(/(?<=\n)/);
  const lastClosing = lines.findLastIndex((line) => line.includes("</example>"));
  let current: Chunk = { head: "", rest: "" };
  const chunks = [current];
  let isInExample = false;
  for (const [index, line] of lines.entries()) {
    const [head = "", key] = FIELD.exec(line.replace(/\n$/, "")) ?? [];
    const isProse = isDescription(current) && (isInExample || DIALOGUE_LABEL.test(key ?? ""));
    if (key === undefined || isProse) current.rest += line;
    else {
      current = { key, head, rest: line.slice(head.length) };
      chunks.push(current);
    }
    const [opens, closes] = [line.lastIndexOf("<example>"), line.lastIndexOf("</example>")];
    // An example that is never closed must not swallow the fields below it.
    if (opens !== closes) isInExample = opens > closes && index < lastClosing;
  }
  return chunks;
}

function isText(chunk: Chunk): boolean {
  const { head, rest } = chunk;
  const isOneLine = !rest.startsWith("\n") && !rest.trim().includes("\n");
  if (rest.trim() === "" || !(isOneLine || isDescription(chunk)) || MISTYPED_TOOLS.test(rest)) return false;
  // YAML wants a plain space after the colon, and a copy from a web page may have another kind.
  if (!/: +$/.test(head) && !rest.startsWith("\n")) return true;
  try {
    const tree = yamlTree(head + rest);
    const [only, another] = tree?.kind === "map" ? tree.entries : [];
    return isDescription(chunk) && (only?.value.kind !== "scalar" || another !== undefined);
  } catch (error) {
    if (error instanceof Unreadable) return true;
    throw error;
  }
}

const isDescription = ({ key }: Chunk): boolean => key?.toLowerCase() === "description";
