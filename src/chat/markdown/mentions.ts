import type { Span } from "./span.js";

/** A space of no width. It breaks a mention or a run of marks, and shows as nothing. */
export const GAP = "\u200b";

/** What notifies a whole room, or a person or role by id, on one platform or another. */
const BROADCAST = /@(?=everyone|here)|(?<=<)@(?=[!&]?[A-Z\d])|(?<=<)!(?=channel|here|everyone|group|subteam)/g;
/** The last case guards against a name that begins in the next span. */
const USER_NAME = /(?<![A-Za-z0-9])@(?![\s\u200b])|@$/g;
const SCOPED_PACKAGE = /((?<![\w/])@(?!everyone|here)[\w-]+\/[\w.-]*\w)/;

export const isCode = ({ code, block, href }: Span): boolean => block !== undefined || (code === true && !href);

/**
 * Spans whose text mentions nobody. Code is for copying, so it is left alone, unless `inCode` is set: that is for a
 * platform which is not known to ignore a broadcast there.
 */
export function withoutMentions(spans: readonly Span[], { inCode = false } = {}): Span[] {
  return spans.flatMap(packagesAsCode).map((span) => {
    let text = span.text.replace(/\r\n?/g, "\n").replace(/\p{Cs}|\0/gu, "\ufffd");
    if (inCode || !isCode(span)) text = text.replace(BROADCAST, `$&${GAP}`);
    if (!isCode(span) && span.text !== span.href) text = text.replace(USER_NAME, `@${GAP}`);
    return { ...span, text };
  });
}

/** `@types/node` in prose would be a mention, and with a gap in it could not be installed. */
function packagesAsCode(span: Span): Span[] {
  if (isCode(span) || span.href !== undefined || !span.text.includes("@")) return [span];
  const pieces = span.text.split(SCOPED_PACKAGE);
  return pieces.map((text, index) => ({ ...span, text, code: index % 2 === 1 })).filter(({ text }) => text !== "");
}
