import type { Message, Quote } from "../platform-port.js";
import { isForwarded } from "./message-text.js";

/** Nothing marks the last piece of a message, so it is over when no other has come for this long. */
const QUIET_MS = { paste: 1500, batch: 700 };
/** By the platform's clock, since messages that waited for a stopped bot all arrive at once. */
const LONGEST_GAP_MS = 3000;
/** Enough for a paste to pass the limit of 1 MiB, and be refused whole. */
const MAX_PIECES = 600;

const isForward = ({ quotes = [] }: Message): boolean => quotes.some(isForwarded);

/** Of the `/wf` commands only those that start a run can read a forward. One sent after `/wf bind` is a turn. */
const mayComment = ({ text }: Message): boolean => !/^\s*\/wf\s+(?!(run|new)\s)\S/i.test(text);

/** Telegram Desktop cuts at the best break in the second half of what fits, so a piece can be half the limit. */
export const mayBeCut = ({ size }: Message): boolean => size !== undefined && size.length >= size.limit / 2;

/** How long to wait for a further piece. An ordinary message gets 0. */
export function waitAfter(piece: Message): number {
  if (piece.isEdit) return 0;
  if (piece.album !== undefined || isForward(piece)) return QUIET_MS.batch;
  return mayBeCut(piece) ? QUIET_MS.paste : 0;
}

/** Whether the same sender's next message belongs to these: a paste, an album, or forwards and one comment on them. */
export function belongsTo(pieces: Message[], next: Message): boolean {
  const last = pieces.at(-1);
  if (!last || last.isEdit || next.isEdit || pieces.length >= MAX_PIECES) return false;
  if (last.album !== undefined && last.album === next.album) return true;
  if ((next.sentAt ?? 0) - (last.sentAt ?? 0) > LONGEST_GAP_MS) return false;
  if (isForward(next) || pieces.every(isForward)) return [...pieces, next].every(mayComment);
  const answersAnother = next.replyTo !== undefined && next.replyTo !== pieces[0]?.replyTo;
  return !isForward(last) && mayBeCut(last) && next.size !== undefined && !answersAnother;
}

/** The message as its sender meant it, under its first piece's key. */
export function joined([first, ...rest]: [Message, ...Message[]]): Message {
  if (rest.length === 0) return first;
  const pieces = [first, ...rest];
  const own = pieces.filter((piece) => !isForward(piece));
  const written = own.filter(({ text }) => text !== "");
  const quotes = pieces.flatMap((piece) => piece.quotes ?? []);
  // Each piece of a reply may repeat what it answers.
  const answered: Quote[] = quotes.filter((quote) => !isForwarded(quote)).slice(0, 1);
  return {
    ...(own[0] ?? first),
    key: first.key,
    text: written.map(({ text }, index) => seam(written[index - 1], text) + text).join(""),
    attachments: pieces.flatMap(({ attachments }) => attachments),
    quotes: [...answered, ...quotes.filter(isForwarded)],
    size: own.at(-1)?.size,
    addressed: pieces.some(({ addressed }) => addressed),
    hasUnreadable: pieces.some(({ hasUnreadable }) => hasUnreadable),
  };
}

/** A full piece was cut wherever the limit fell. A shorter one was cut at a break, which the platform then trimmed. */
function seam(before: Message | undefined, after: string): string {
  if (!before || (before.size && before.size.length >= before.size.limit)) return "";
  return /\s/.test(`${before.text.at(-1)}${after[0]}`) ? "" : "\n";
}
