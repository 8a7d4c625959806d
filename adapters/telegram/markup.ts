import { GAP, withoutMentions } from "../../src/chat/markdown/mentions.js";
import type { Span } from "../../src/chat/markdown/span.js";

/** The Bot API's `HTML` parse mode. */
export function telegramHtml(spans: readonly Span[]): string {
  const parts = withoutMentions(spans).map((span, index, all) => {
    const opens = span.quote && !all[index - 1]?.quote;
    const closes = span.quote && !all[index + 1]?.quote;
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

/** For when Telegram refuses the markup. Without it there is no code, and any name would notify its owner. */
export const bareText = (plain: string): string => plain.replace(/(?<![A-Za-z0-9])@(?=\w)/g, `@${GAP}`);

export function escapeHtml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
