import type { Markup, Platform } from "../platform-port.js";
import type { Span } from "./span.js";

/** A space of no width. It breaks a mention or a run of marks, and shows as nothing. */
const GAP = "\u200b";

/** No markup at all. */
export const plain: Markup = (spans) => writeLines(withoutMentions(spans.map(asProse)), plainSpan, "│ ");

/** For a terminal. */
export const ansi: Markup = (spans) => writeLines(spans.map(inert), ansiSpan, "│ ");

/** Markdown as chats read it, in which a style ends with its line. */
export function markdownMarkup({ linkTarget = (address: string): string => address } = {}): Markup {
  const writeSpan: SpanWriter = (span, before, next) => markdownSpan(span, before, next, linkTarget);
  return (spans) => writeLines(withoutMentions(spans), writeSpan, "> ");
}

/** The writer that a platform has or names. `others` are those that the shipped platforms bring. */
export function markupFor({ name, markup }: Platform, others: Record<string, Markup>): Markup {
  const named = new Map(Object.entries({ plain, ansi, markdown: markdownMarkup(), ...others }));
  const writer = typeof markup === "string" ? named.get(markup) : markup;
  if (!writer)
    throw new TypeError(`The markup of ${name} must be a function, or one of ${[...named.keys()].join(", ")}.`);
  return writer;
}

const asProse = (span: Span): Span => ({ ...span, code: undefined, block: undefined });

export const withoutMentions = (spans: readonly Span[]): Span[] =>
  spans.map((span) => ({ ...span, text: disarm(span) }));

function disarm({ text, code, block, href }: Span): string {
  const clean = text
    .replace(/\r\n?/g, "\n")
    .replace(/\p{Cs}|\0/gu, "\ufffd")
    .replace(/@(?=everyone|here)|(?<=<)[@!]/g, `$&${GAP}`);
  // Code is for copying, and a name in it is no mention.
  const isVerbatim = text === href || (href === undefined && (code || block !== undefined));
  return isVerbatim ? clean : clean.replace(/(?<![A-Za-z0-9])@(?![\s\u200b])|@$/g, `@${GAP}`);
}

/** A terminal has nobody to mention, but it obeys control characters, which could rewrite what an approver reads. */
function inert(span: Span): Span {
  return { ...span, text: span.text.replaceAll("\r", "").replace(/[^\P{Cc}\n\t]|[\p{Cs}\u202d\u202e]/gu, "\ufffd") };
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
    return `${before === "\n" ? "" : "\n"}\`\`\`${block}\n${breakTicks(text)}\n\`\`\`${after}`;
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

const breakTicks = (text: string): string => text.replace(/`(?=`)/g, `\`${GAP}`);
const codeSpan = (text: string): string => (text.includes("`") ? `\`\` ${breakTicks(text)} \`\`` : `\`${text}\``);

function escapeMarkdown(text: string, startsLine: boolean): string {
  const escaped = text.replace(/[\\*_~`|[\]<]/g, "\\$&");
  return startsLine ? escaped.replace(/^[>#+=-]/, "\\$&").replace(/^(\d+)([.)] )/, "$1\\$2") : escaped;
}
