import { loadStringWidth } from "./lazy-packages.js";

/** The columns that text takes in a fixed-width font, where East Asian letters and emoji take two. */
export function widthOf(text: string): number {
  // The library builds Unicode tables as it loads, which a short command with only ASCII to print should not wait for.
  if (/^[ -~…]*$/.test(text)) return text.length;
  return loadStringWidth()(text);
}
