import { clip } from "../../system/shorten.js";

/** Literal text with its styles. Styles do not nest, so a message can be cut anywhere and stay well formed. */
export type Span = {
  text: string;
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
  code?: boolean;
  quote?: boolean;
  href?: string;
  /** A code block's language, which may be empty. */
  block?: string;
};

export type Style = Omit<Span, "text">;

/** Text to show. A string is literal, so that no name or error can bring markup with it. */
export type Rich = string | Span | undefined | false | readonly Rich[];

export const bold = (text: string): Span => ({ text, bold: true });
export const italic = (text: string): Span => ({ text, italic: true });
export const code = (text: string): Span => ({ text, code: true });

const STYLES = ["bold", "italic", "strike", "code", "quote", "href", "block"] as const;

/** Flattens, and joins neighbours of one style. */
export function spansOf(rich: Rich, spans: Span[] = []): Span[] {
  if (!rich) return spans;
  if (typeof rich !== "string" && !("text" in rich)) {
    for (const part of rich) spansOf(part, spans);
    return spans;
  }
  const span: Span = typeof rich === "string" ? { text: rich } : rich;
  const last = spans.at(-1);
  if (last && STYLES.every((style) => last[style] === span[style])) last.text += span.text;
  else if (span.text !== "") spans.push({ ...span });
  return spans;
}

/** Joins the parts that are not empty. */
export function joined(parts: readonly Rich[], separator: Rich): Span[] {
  const filled = parts.map((part) => spansOf(part)).filter((spans) => spans.length > 0);
  return spansOf(filled.map((spans, index) => [index > 0 && separator, spans]));
}

export const lines = (...parts: Rich[]): Span[] => joined(parts, "\n");
export const paragraphs = (...parts: Rich[]): Span[] => joined(parts, "\n\n");
export const textOf = (spans: readonly Span[]): string => spans.map(({ text }) => text).join("");

export function oneLine(text: string, length: number): string {
  const isCut = text.length > length * 4;
  const words = text.slice(0, length * 4).replace(/\s+/g, " ");
  return clip(words.trim() + (isCut ? "…" : ""), length);
}
