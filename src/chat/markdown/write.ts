import type { Markup } from "../platform-port.js";
import type { Span } from "./span.js";

/** A space of no width. It breaks a mention or a run of marks, and shows as nothing. */
const GAP = "\u200b";

/** Spans in a platform's markup. Their text can open no markup, and mentions nobody. */
export function write(spans: readonly Span[], markup: Markup): string {
  if (markup === "ansi") return writeLines(spans.map(inert), ansiSpan, "│ ");
  const safe = spans.map((span) => ({ ...span, text: disarm(span, markup) }));
  if (markup === "plain") return writeLines(safe, plainSpan, "│ ");
  if (markup === "telegram-html") return writeHtml(safe);
  return writeLines(safe, (span, before, next) => markdownSpan(span, before, next, markup), "> ");
}

function disarm({ text, code, block, href }: Span, markup: Markup): string {
  const clean = text
    .replace(/\r\n?/g, "\n")
    .replace(/\p{Cs}|\0/gu, "\ufffd")
    .replace(/@(?=everyone|here)|(?<=<)[@!]/g, `$&${GAP}`);
  // Code is for copying, and a name in it is no mention.
  const isVerbatim = text === href || (markup !== "plain" && href === undefined && (code || block !== undefined));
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

function writeHtml(spans: Span[]): string {
  const parts = spans.map((span, index) => {
    const opens = span.quote && !spans[index - 1]?.quote;
    const closes = span.quote && !spans[index + 1]?.quote;
    return `${opens ? "<blockquote>" : ""}${htmlSpan(span)}${closes ? "</blockquote>" : ""}`;
  });
  return parts.join("");
}

function htmlSpan({ text, block, code, href, bold, italic, strike }: Span): string {
  let html = escapeHtml(text);
  if (block !== undefined) return `<pre>${block ? `<code class="language-${block}">${html}</code>` : html}</pre>`;
  // Telegram lets code neither hold another style nor stand inside one.
  if (code && href === undefined) return `<code>${html}</code>`;
  if (strike) html = `<s>${html}</s>`;
  if (italic) html = `<i>${html}</i>`;
  if (bold) html = `<b>${html}</b>`;
  return href === undefined ? html : `<a href="${escapeHtml(href).replaceAll('"', "&quot;")}">${html}</a>`;
}

function escapeHtml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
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

function markdownSpan(span: Span, before: string, next: Span | undefined, markup: Markup): string {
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
    // Discord shows no preview for an address in angle brackets.
    const target = href.replace(/[()\\]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
    body = core === href ? `<${href}>` : `[${body}](${markup === "discord" ? `<${target}>` : target})`;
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
