import { extname } from "node:path";
import type { Restate } from "../../knowledge/knowledge-port.js";
import { isMarkdownFile } from "./exact-text.js";
import { parseMarkdown } from "./parse.js";
import { textOf } from "./span.js";

/** The lines that stand for a rule or lie under a table's head, which mean nothing once lines are joined. */
const RULE = /^[─ ]+$/gm;

/** A card or a document as people read it. In code and data, `*` and `#` are content, so such a file stays as it is. */
export const withoutMarkup: Restate = ({ kind, title, before, text }) => {
  // An office file's headings and tables are filed as Markdown.
  const isMarkdown =
    kind === "card" || isMarkdownFile(title) || /\.(docx|pptx)$/i.test(title) || !/^\.[a-z]\w*$/i.test(extname(title));
  return isMarkdown ? textOf(parseMarkdown(openFence(before) + text)).replace(RULE, "") : text;
};

/** The fence of a code block that is still open at the end of a text. */
function openFence(text: string): string {
  let open = "";
  for (const [, fence = ""] of text.matchAll(/^ {0,3}(`{3,}(?=[^`\n]*$)|~{3,})/gm)) {
    if (open === "") open = fence;
    else if (fence.startsWith(open)) open = "";
  }
  return open;
}
