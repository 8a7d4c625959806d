/** Stands where text was cut. Blanking knows a piece of a secret beside it, so no cut may go without one. */
export const CUT_MARK = "…";

const QUOTED_LENGTH = 80;

/** The start of a text, never ending in half a character. */
export const startOf = (text: string, length: number): string => text.slice(0, length).replace(/\p{Cs}$/u, "");

/** A text in at most this length, mark included. It may split a word, so it is for text that has been blanked. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : startOf(text, Math.max(0, length - 1)) + CUT_MARK;
}

/** The same, for a text whose end matters. */
export function clipStart(text: string, length: number): string {
  return text.length <= length ? text : CUT_MARK + text.slice(text.length - length + 1).replace(/^\p{Cs}/u, "");
}

/** For code that knows no secrets. A word that the cut would split is left out whole, as it may be a key. */
export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  const isInWord = (at: number): boolean => /[\w-]/.test(text.charAt(at));
  let end = length;
  while (end > 0 && isInWord(end) && isInWord(end - 1)) end--;
  return startOf(text, end) + CUT_MARK;
}

/** A value as a message shows it: whole or not at all, so that not even the store gets a piece of a secret. */
export function quoted(value: unknown): string {
  const json = JSON.stringify(value);
  return (typeof value === "string" ? sizeIfLong("text", value) : sizeIfLong("value", json)) ?? json;
}

/** The same, for a text that stands without quotes. */
export const mentioned = (text: string): string => sizeIfLong("text", text) ?? text;

const sizeIfLong = (kind: string, { length }: string): string | undefined =>
  length > QUOTED_LENGTH ? `a ${kind} of ${length} characters` : undefined;
