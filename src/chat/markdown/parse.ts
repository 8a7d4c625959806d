import type { MarkedToken, Token, Tokens } from "marked";
import { asMarkdown, type TextPart } from "./exact-text.js";
import { decodeEntities, hasDroppedCells, lexMarkdown } from "./lex.js";
import { joined, type Rich, type Span, type Style, spansOf, textOf } from "./span.js";
import { layOutTable } from "./table.js";

/** A longer address is shown as text, where it can be cut. */
const MAX_HREF_LENGTH = 500;
/**
 * An address is written as it is, so one with a mention in it stays text. So does one whose host has no dot, such as
 * `localhost`: a platform may drop such a link, and its address with it.
 */
const WEB_ADDRESS = /^https?:\/\/(?=[^/]*\.)(?!.*@(?:everyone|here))[^\s<>`\p{Cc}]+$/iu;

/** Reads Markdown. What a chat cannot show, such as HTML, stays as the text that it was. */
export function parseMarkdown(source: string | readonly TextPart[]): Span[] {
  return blocks(lexMarkdown(typeof source === "string" ? asMarkdown(source) : source), {}, 0);
}

function blocks(tokens: Token[], style: Style, depth: number): Span[] {
  const parts = (tokens as MarkedToken[]).map((token) => block(token, style, depth));
  return joined(parts, { ...style, text: depth > 0 ? "\n" : "\n\n" });
}

function block(token: MarkedToken, style: Style, depth: number): Rich {
  switch (token.type) {
    case "space":
    case "checkbox":
      return undefined;
    case "heading":
      return inline(token.tokens, { ...style, bold: true });
    case "paragraph":
    case "text":
      return inline(token.tokens ?? [token], style);
    case "code":
      return codeBlock(token);
    case "blockquote":
      return blocks(token.tokens, { ...style, quote: true }, depth);
    case "list":
      return joined(
        token.items.map((item) => listItem(item, style, depth)),
        { ...style, text: "\n" },
      );
    case "table":
      return table(token);
    case "hr":
      return { ...style, text: "──────────" };
    default:
      return { ...style, text: token.raw.trimEnd() };
  }
}

/** Whatever follows an opening fence and is not a language is kept as the block's first line. */
function codeBlock({ lang = "", text }: Tokens.Code): Span {
  if (/^[\w+#.-]{0,20}$/.test(lang) && text.trim() !== "") return { text, block: lang };
  return { text: `${lang}\n${text}`.trim(), block: "" };
}

function listItem({ raw, task, checked, tokens }: Tokens.ListItem, style: Style, depth: number): Rich {
  // Numbers stay as written: a list of years or ranks must not be counted afresh.
  const number = /^\s*(\d+[.)])/.exec(raw)?.[1];
  const box = task ? (checked ? "☑" : "☐") : undefined;
  const marker = [number, box].filter(Boolean).join(" ") || (depth > 0 ? "◦" : "•");
  return [{ ...style, text: `${"   ".repeat(depth)}${marker} ` }, blocks(tokens, style, depth + 1)];
}

function table(token: Tokens.Table): Rich {
  if (hasDroppedCells(token)) return { text: token.raw.trimEnd(), block: "" };
  const { header, rows, align } = token;
  const read = (row: Tokens.TableCell[]): Span[][] => row.map(({ tokens }) => spansOf(inline(tokens, {})));
  return layOutTable(read(header), rows.map(read), align);
}

function inline(tokens: Token[], style: Style): Rich {
  return (tokens as MarkedToken[]).map((token): Rich => {
    switch (token.type) {
      case "checkbox":
        return undefined;
      case "strong":
      case "em":
        return inline(token.tokens, { ...style, [token.type === "em" ? "italic" : "bold"]: true });
      case "del":
        return inline(token.tokens, { ...style, strike: true });
      case "codespan":
        return { ...style, text: token.text, code: true };
      case "code":
        return { text: token.text, block: "" };
      case "escape":
        return { ...style, text: token.text };
      case "br":
        return { ...style, text: "\n" };
      case "link":
      case "image":
        return link(token, style);
      case "text":
        return { ...style, text: decodeEntities(token.raw) };
    }
    return { ...style, text: token.raw };
  });
}

/** Only web addresses become links: `tg://user` would ping, and a relative one leads nowhere. */
function link({ href, title, tokens, text, raw }: Tokens.Link | Tokens.Image, style: Style): Rich {
  const isBare = !/^!?\[/.test(raw);
  const isWeb = WEB_ADDRESS.test(href) && href.length <= MAX_HREF_LENGTH && URL.canParse(href);
  if (isBare) return { ...style, text, href: isWeb && text === href ? href : undefined };
  const label = spansOf(inline(tokens, isWeb ? { ...style, href } : style));
  const isBlank = textOf(label).trim() === "";
  const address = isWeb ? isBlank && { ...style, href, text: href } : href && { ...style, text: ` (${href})` };
  return [label, address, title ? { ...style, text: ` (${title})` } : undefined];
}
