import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** The columns that text takes in a fixed-width font, where East Asian letters and emoji take two. */
export function widthOf(text: string): number {
  // The library builds Unicode tables as it loads, which a short command with only ASCII to print should not wait for.
  if (/^[ -~]*$/.test(text)) return text.length;
  return (require("string-width") as typeof import("string-width")).default(text);
}
