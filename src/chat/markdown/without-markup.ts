import { extname } from "node:path";
import type { Restate } from "../../knowledge/knowledge-port.js";
import { isMarkdownFile } from "./exact-text.js";
import { parseMarkdown } from "./parse.js";
import { textOf } from "./span.js";

/** The lines that stand for a rule or lie under a table's head, which mean nothing once lines are joined. */
const RULE = /^[─ ]+$/gm;

/** A card or a document as people read it. In code and data, `*` and `#` are content, so such a file stays as it is. */
export const withoutMarkup: Restate = ({ kind, title, text }) => {
  // An office file's headings and tables are filed as Markdown.
  const isMarkdown =
    kind === "card" || isMarkdownFile(title) || /\.(docx|pptx)$/i.test(title) || !/^\.[a-z]\w*$/i.test(extname(title));
  return isMarkdown ? textOf(parseMarkdown(text)).replace(RULE, "") : text;
};
