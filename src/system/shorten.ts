/** Stands where text was cut. Blanking knows a piece of a secret beside it, so no cut may go without one. */
export const CUT_MARK = "…";

const QUOTED_LENGTH = 80;

/** The start of a text. A word that the cut would split is left out whole, as it may be a key. */
export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  const isInWord = (at: number): boolean => /[\w-]/.test(text.charAt(at));
  let end = length;
  while (end > 0 && isInWord(end) && isInWord(end - 1)) end--;
  return text.slice(0, end).replace(/[\ud800-\udbff]$/, "") + CUT_MARK;
}

/** A value as a message shows it: whole or not at all, so that not even the store gets a piece of a secret. */
export function quoted(text: string): string {
  return text.length > QUOTED_LENGTH ? `a text of ${text.length} characters` : JSON.stringify(text);
}
