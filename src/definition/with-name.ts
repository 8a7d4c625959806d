import { extname } from "node:path";
import { openMarkdown } from "./document/frontmatter.js";
import { parseDocument } from "./document/read.js";
import { openSource } from "./document/source.js";

/** A workflow's text with another `name`, and all else as it was typed. One that is named by its file stays as it is. */
export function withName(text: string, file: string, name: string): string {
  const source = openSource(text, file);
  const root = extname(file).toLowerCase() === ".md" ? openMarkdown(source).fields : parseDocument(source);
  const written = root?.get("name").tree;
  if (!written) return text;
  const isPlain =
    extname(file).toLowerCase() !== ".json" &&
    /^\p{L}[\p{L}\p{N}_-]*$/u.test(name) &&
    !/^(null|true|false)$/i.test(name);
  // Places count in the text without its byte-order mark and carriage returns.
  const edited =
    source.text.slice(0, written.start) + (isPlain ? name : JSON.stringify(name)) + source.text.slice(written.end);
  const mark = text.startsWith("\uFEFF") && !edited.startsWith("\uFEFF") ? "\uFEFF" : "";
  return mark + (text.includes("\r\n") ? edited.replace(/\r?\n/g, "\r\n") : edited);
}
