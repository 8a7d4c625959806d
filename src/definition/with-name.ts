import { extname } from "node:path";
import { safeName } from "../system/safe-name.js";
import { openMarkdown } from "./document/frontmatter.js";
import type { Place } from "./document/place.js";
import { parseDocument } from "./document/read.js";
import { openSource } from "./document/source.js";

/** A workflow's text with another `name`, and all else as it was typed. One that is named by its file stays as it is. */
export function withName(text: string, file: string, name: string): string {
  const source = openSource(text, file);
  const root = extname(file).toLowerCase() === ".md" ? openMarkdown(source).fields : parseDocument(source);
  const isPlain =
    extname(file).toLowerCase() !== ".json" &&
    /^\p{L}[\p{L}\p{N}_-]*$/u.test(name) &&
    !/^(null|true|false)$/i.test(name);
  const value = isPlain ? name : JSON.stringify(name);
  const written = root?.get("name").tree;
  // With no such field the file's own name serves, unless no file can have this one.
  const edit = written ? { ...written, text: value } : root && safeName(name) !== name && newField(root, value);
  if (!edit) return text;
  // Places count in the text without its byte-order mark and carriage returns.
  const edited = source.text.slice(0, edit.start) + edit.text + source.text.slice(edit.end);
  const mark = text.startsWith("\uFEFF") && !edited.startsWith("\uFEFF") ? "\uFEFF" : "";
  return mark + (text.includes("\r\n") ? edited.replace(/\r?\n/g, "\r\n") : edited);
}

/** A `name` ahead of the first field, in the style of the mapping that it joins. */
function newField(root: Place, value: string): { start: number; end: number; text: string } | undefined {
  const start = root.entries()[0]?.start;
  if (start === undefined || !root.tree) return undefined;
  const { text } = root.source;
  const indent = text.slice(text.lastIndexOf("\n", start) + 1, start);
  const isInBraces = text[root.tree.start] === "{";
  return { start, end: start, text: isInBraces ? `"name": ${value}, ` : `name: ${value}\n${indent}` };
}
