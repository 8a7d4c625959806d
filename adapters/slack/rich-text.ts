import type { KnownBlock, RichTextBlock, RichTextBlockElement, RichTextLink, RichTextText } from "@slack/web-api";
import { withoutMentions } from "../../src/chat/markdown/mentions.js";
import type { Span } from "../../src/chat/markdown/span.js";
import type { Markup } from "../../src/chat/platform-port.js";

// mrkdwn has no escape for `*`, `_`, `~` or a backtick, so messages go as rich text, in which words are never parsed.
// Delivery measures and joins strings, so on the way a styled span is OPEN, its styles and address, TEXT, its text, CLOSE.
const [OPEN, TEXT, CLOSE] = ["\ufdd0", "\ufdd1", "\ufdd2"];
const STYLED = /\ufdd0([a-z]*) ([^\ufdd1]*)\ufdd1([^\ufdd2]*)\ufdd2|[^\ufdd0]+/g;
const LETTERS = { bold: "b", italic: "i", strike: "s", code: "c", quote: "q" } as const;
const PREFORMATTED = "p";

/** The marks are among Unicode's noncharacters, which are set aside for a program's own use. */
const unmarked = (text: string): string => text.replace(/[\ufdd0-\ufdd2]/g, "\ufffd");

export const slackMarkup: Markup = (spans) => withoutMentions(spans).map(written).join("");

function written(span: Span): string {
  const styles = Object.entries(LETTERS).map(([style, letter]) => (span[style as keyof Span] ? letter : ""));
  const letters = span.block === undefined ? styles.join("") : PREFORMATTED;
  const text = unmarked(span.text);
  return letters || span.href ? `${OPEN}${letters} ${unmarked(span.href ?? "")}${TEXT}${text}${CLOSE}` : text;
}

type Inline = RichTextText | RichTextLink;
interface Paragraph {
  type: "rich_text_section" | "rich_text_quote" | "rich_text_preformatted";
  elements: Inline[];
}

/** The block for what `slackMarkup` wrote. None when there is nothing to show, since Slack refuses an empty one. */
export function richText(markup: string): RichTextBlock[] {
  const paragraphs: Paragraph[] = [];
  for (const [whole, letters = "", url, text = whole] of markup.matchAll(STYLED)) {
    const quoteOrSection = letters.includes(LETTERS.quote) ? "rich_text_quote" : "rich_text_section";
    const type = letters === PREFORMATTED ? "rich_text_preformatted" : quoteOrSection;
    if (paragraphs.at(-1)?.type !== type) paragraphs.push({ type, elements: [] });
    const styles = (["bold", "italic", "strike", "code"] as const).filter((name) => letters.includes(LETTERS[name]));
    const style = styles.length > 0 ? Object.fromEntries(styles.map((name) => [name, true])) : undefined;
    paragraphs.at(-1)?.elements.push(url ? { type: "link", url, text, style } : { type: "text", text, style });
  }
  const elements = paragraphs.map(trimmed).filter((paragraph) => paragraph.elements.length > 0);
  return elements.length === 0 ? [] : [{ type: "rich_text", elements: elements as RichTextBlockElement[] }];
}

/** A quote or a code block has lines of its own, so the line breaks next to it would show as blank lines. */
function trimmed({ type, elements }: Paragraph, index: number, all: Paragraph[]): Paragraph {
  const [first, last] = [elements[0], elements.at(-1)];
  if (type === "rich_text_section" && first?.text && index > 0) first.text = first.text.replace(/^\n/, "");
  if (type === "rich_text_section" && last?.text && index < all.length - 1) last.text = last.text.replace(/\n$/, "");
  return { type, elements: elements.filter(({ text }) => text !== "") };
}

/** The words of a message that `richText` made. Its `text` has only their opening. */
export function wordsOf(blocks: KnownBlock[]): string {
  const paragraphs = blocks.flatMap((block) => (block.type === "rich_text" ? (block.elements as Paragraph[]) : []));
  const wordsIn = (one: Inline): string =>
    one.type === "link" && one.text !== one.url ? `${one.text ?? ""} (${one.url})` : (one.text ?? "");
  return paragraphs.map(({ elements }) => elements.map(wordsIn).join("")).join("\n");
}
