import type { Markup } from "../platform-port.js";
import { type Span, textOf } from "./span.js";
import { plain } from "./write.js";

export interface Piece {
  text: string;
  plain: string;
}

/** Where to cut, best first. */
const BOUNDARIES = ["\n\n", "\n", "。", ". ", " "];
/** A cut before one of these would take apart what shows as one character. */
const CONTINUES = /^(?:\p{M}|\p{Emoji_Modifier}|\u200d)/u;

export function pieceOf(spans: readonly Span[], markup: Markup): Piece {
  return { text: markup(spans), plain: plain(spans) };
}

export function fits(spans: readonly Span[], markup: Markup, limit: number): boolean {
  return textOf(spans).length <= limit && markup(spans).length <= limit && plain(spans).length <= limit;
}

/** Cuts a text into messages, each of which is well formed and at most `limit` long with its markup. */
export function split(spans: readonly Span[], markup: Markup, limit: number): Piece[] {
  const pieces: Piece[] = [];
  for (let rest = spans; textOf(rest).trim() !== ""; ) {
    const [head, tail] = cut(rest, markup, limit);
    if (textOf(head).trim() !== "") pieces.push(pieceOf(head, markup));
    rest = tail;
  }
  return pieces;
}

/** As much as fits in one message, and the rest. */
export function cut(spans: readonly Span[], markup: Markup, limit: number): [Span[], Span[]] {
  if (fits(spans, markup, limit)) return [[...spans], []];
  const text = textOf(spans);
  const fitsUpTo = (end: number): boolean => fits(slice(spans, 0, end), markup, limit);
  const whole = (end: number): number => ((text.codePointAt(end - 1) ?? 0) > 0xffff ? end - 1 : end);
  let low = 0;
  for (let high = Math.min(text.length, limit); low < high; ) {
    const middle = Math.ceil((low + high) / 2);
    if (fitsUpTo(whole(middle))) low = middle;
    else high = middle - 1;
  }
  const most = whole(low);
  if (most === 0) {
    // The style alone is too long, as a link's address can be, so it gives way to the words.
    const [first, ...others] = spans;
    const address = first?.href === undefined || first.href === first.text ? "" : ` (${first.href})`;
    if (first && Object.keys(first).length > 1) return cut([{ text: first.text + address }, ...others], markup, limit);
    throw new RangeError(`A message of ${limit} characters has no room for text.`);
  }
  const nicest = boundaryBefore(text, most);
  const end = fitsUpTo(nicest) ? nicest : most;
  const gap = /^(?: ?\n+| )/.exec(text.slice(end, end + limit))?.[0].length ?? 0;
  return [slice(spans, 0, end), slice(spans, end + gap, text.length)];
}

function boundaryBefore(text: string, most: number): number {
  for (const boundary of BOUNDARIES) {
    const kept = boundary.trim().length;
    const end = text.lastIndexOf(boundary, most - kept) + kept;
    if (end > Math.max(most / 2, kept)) return end;
  }
  for (let end = most; end > most / 2; end--) {
    const isInside = (text.codePointAt(end - 1) ?? 0) > 0xffff || text[end - 1] === "\u200d";
    if (!isInside && !CONTINUES.test(text.slice(end, end + 2))) return end;
  }
  return most;
}

/** The spans between two offsets of their text. */
export function slice(spans: readonly Span[], from: number, to: number): Span[] {
  const kept: Span[] = [];
  let offset = 0;
  for (const span of spans) {
    if (offset >= to) break;
    const text = span.text.slice(Math.max(0, from - offset), to - offset);
    if (text !== "") kept.push({ ...span, text });
    offset += span.text.length;
  }
  return kept;
}
