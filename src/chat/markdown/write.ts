import { inert } from "../../system/inert-text.js";
import type { Markup, Platform } from "../platform-port.js";
import { GAP, isCode, withoutMentions } from "./mentions.js";
import type { Span } from "./span.js";

/** No markup at all. */
export const plain: Markup = (spans) => writeLines(withoutMentions(spans, { inCode: true }), plainSpan, "│ ");

/** For a terminal, which has nobody to mention. */
export const ansi: Markup = (spans) =>
  writeLines(
    spans.map((span) => ({ ...span, text: inert(span.text) })),
    ansiSpan,
    "│ ",
  );

interface Dialect {
  /** A link's address, as it goes between the round brackets. */
  linkTarget?(address: string): string;
  /** The platform is known to notify nobody who is named in code. */
  isCodeSilent?: boolean;
}

/** Markdown as chats read it, in which a style ends with its line. */
export function markdownMarkup({ linkTarget = (address) => address, isCodeSilent }: Dialect = {}): Markup {
  const writeSpan: SpanWriter = (span, before, next) => markdownSpan(span, before, next, linkTarget);
  return (spans) => writeLines(withoutMentions(spans, { inCode: !isCodeSilent }), writeSpan, "> ");
}

/** Whether a markup has to change some code to show it safely, as Markdown does with a fence inside a fence. */
export function altersCode(spans: readonly Span[], markup: Markup): boolean {
  const standIns = (text: string): number => text.match(/[\u200b\ufffd]/g)?.length ?? 0;
  return spans
    .filter(isCode)
    .some((span) => /\r(?!\n)/.test(span.text) || standIns(markup([span])) > standIns(span.text));
}

/** The writer that a platform has or names. `others` are those that the shipped platforms bring. */
export function markupFor({ name, markup }: Platform, others: Record<string, Markup>): Markup {
  const named = new Map(Object.entries({ plain, ansi, markdown: markdownMarkup(), ...others }));
  const writer = typeof markup === "string" ? named.get(markup) : markup;
  if (!writer)
    throw new TypeError(`The markup of ${name} must be a function, or one of ${[...named.keys()].join(", ")}.`);
  return writer;
}

function ansiSpan(span: Span, before: string, next: Span | undefined): string {
  const text = plainSpan(span, before, next);
  const codes = [span.bold && 1, span.italic && 2, span.code && 36].filter(Boolean);
  return codes.length === 0 ? text : `\x1b[${codes.join(";")}m${text}\x1b[0m`;
}

/** `before` is the last character written, which is a newline at the start. */
type SpanWriter = (span: Span, before: string, next: Span | undefined) => string;

/** For markups in which a style ends with its line, and a quote is marked on each line. */
function writeLines(spans: Span[], writeSpan: SpanWriter, quoteMark: string): string {
  const parts: string[] = [];
  let before = "\n";
  const add = (text: string): void => {
    parts.push(text);
    before = text.at(-1) ?? before;
  };
  for (const [index, span] of spans.entries()) {
    const rows = span.block === undefined ? span.text.split("\n") : [span.text];
    for (const [row, text] of rows.entries()) {
      if (row > 0) add("\n");
      const isLast = row === rows.length - 1;
      if (span.quote && before === "\n" && (text !== "" || !isLast)) parts.push(quoteMark);
      if (text !== "") add(writeSpan({ ...span, text }, before, isLast ? spans[index + 1] : undefined));
    }
  }
  return parts.join("");
}

function plainSpan({ text, href, strike }: Span, _before: string, next: Span | undefined): string {
  const shown = strike ? `~${text}~` : text;
  return href === undefined || href === text || href === next?.href ? shown : `${shown} (${href})`;
}

function markdownSpan(
  span: Span,
  before: string,
  next: Span | undefined,
  linkTarget: (address: string) => string,
): string {
  const { text, block, code, href } = span;
  if (block !== undefined) {
    const after = next === undefined || next.text.startsWith("\n") ? "" : "\n";
    return `${before === "\n" ? "" : "\n"}\`\`\`${block}\n${breakFences(text)}\n\`\`\`${after}`;
  }
  const core = text.trim();
  if (core === "") return text;
  const start = text.indexOf(core);
  const lead = text.slice(0, start);
  let body = code ? codeSpan(core) : escapeMarkdown(core, before === "\n");
  if (href !== undefined) {
    const target = href.replace(/[()\\]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
    body = core === href ? `<${href}>` : `[${body}](${linkTarget(target)})`;
  }
  const marks = [span.bold && "**", span.italic && "*", span.strike && "~~"].filter(Boolean);
  const written = marks.join("") + body + marks.reverse().join("");
  const wouldFuse = lead === "" && /[*~`!]/.test(before) && /^[*~`[]/.test(written);
  return `${wouldFuse ? GAP : lead}${written}${text.slice(start + core.length)}`;
}

/** Chats end a block at any three backticks, however long the fence that opened it. */
const breakFences = (text: string): string => text.replace(/`{3,}/g, breakTicks);
const breakTicks = (text: string): string => text.replace(/`(?=`)/g, `\`${GAP}`);
const codeSpan = (text: string): string => (text.includes("`") ? `\`\` ${breakTicks(text)} \`\`` : `\`${text}\``);

function escapeMarkdown(text: string, startsLine: boolean): string {
  const escaped = text.replace(/[\\*_~`|[\]<]/g, "\\$&");
  return startsLine ? escaped.replace(/^[>#+=-]/, "\\$&").replace(/^(\d+)([.)] )/, "$1\\$2") : escaped;
}
