import { literalPattern } from "./literal-pattern.js";

/** Tools and mail write base64 in lines of 60 to 76 characters. In JSON the breaks are escaped. */
const SHORTEST_LINE = 60;
export const LONGEST_LINE = 76;
const BREAK = String.raw`(?:\r?\n|(?:\\r)?\\n)`;
const FIRST_LINE = new RegExp(String.raw`(?<![\w+/-])[\w+/-]{${SHORTEST_LINE},${LONGEST_LINE}}${BREAK}`, "g");
const NEXT_LINE = new RegExp(String.raw`[\w+/-]{${SHORTEST_LINE},${LONGEST_LINE}}${BREAK}`, "y");
const LAST_LINE = new RegExp(String.raw`[\w+/-]{0,${LONGEST_LINE}}`, "y");
const BREAKS = new RegExp(BREAK, "g");
const HALF_A_BREAK = /(\r|\\r\\?|\\)$/;

/** Where a secret is interrupted, counted in its own characters, and by what. */
export type LineBreak = [at: number, written: string];

/** The spellings that secrets have in this text because a break between its lines of base64 goes through them. */
export function brokenSecrets(text: string, secrets: readonly string[]): string[] {
  if (secrets.length === 0 || text.length <= SHORTEST_LINE) return [];
  const found = wrappedParts(text).flatMap((lines) => {
    const joined = unbroken(lines);
    return secrets
      .filter((secret) => joined.includes(secret))
      .flatMap((secret) => lines.match(new RegExp(acrossLines(secret), "g"))?.filter((one) => one !== secret) ?? []);
  });
  return [...new Set(found)];
}

/** Where a secret may begin in lines of base64 that are still being written; otherwise the text's length. */
export function startOfBrokenSecret(text: string, startOfSecret: (joined: string) => number): number {
  if (text.length <= SHORTEST_LINE) return text.length;
  const whole = text.replace(HALF_A_BREAK, "\n");
  const lines = wrappedParts(whole).at(-1);
  if (lines === undefined || !whole.endsWith(lines)) return text.length;
  const joined = unbroken(lines);
  const begun = joined.slice(startOfSecret(joined));
  return begun === "" ? text.length : whole.search(new RegExp(`${acrossLines(begun)}${BREAK}?$`));
}

export const unbroken = (lines: string): string => lines.replace(BREAKS, "");

export function breaksIn(lines: string): LineBreak[] {
  return Array.from(lines.matchAll(BREAKS), (one) => [unbroken(lines.slice(0, one.index)).length, one[0]]);
}

export function withBreaks(secret: string, breaks: LineBreak[]): string {
  return breaks.reduceRight((text, [at, written]) => text.slice(0, at) + written + text.slice(at), secret);
}

const acrossLines = (text: string): string => [...text].map(literalPattern).join(`${BREAK}?`);

function wrappedParts(text: string): string[] {
  const parts: string[] = [];
  FIRST_LINE.lastIndex = 0;
  for (let first = FIRST_LINE.exec(text); first; first = FIRST_LINE.exec(text)) {
    FIRST_LINE.lastIndex = endOfLines(text, FIRST_LINE.lastIndex);
    parts.push(text.slice(first.index, FIRST_LINE.lastIndex));
  }
  return parts;
}

/** Line by line, as one pattern for megabytes of lines would overflow the stack. */
function endOfLines(text: string, start: number): number {
  NEXT_LINE.lastIndex = LAST_LINE.lastIndex = start;
  while (NEXT_LINE.test(text)) LAST_LINE.lastIndex = NEXT_LINE.lastIndex;
  LAST_LINE.test(text);
  return LAST_LINE.lastIndex;
}
