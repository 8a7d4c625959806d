/** Tools and mail write base64 in lines of 60 to 76 characters. In JSON the breaks are escaped. */
const BREAK = String.raw`(?:\r?\n|(?:\\r)?\\n)`;
const FIRST_LINE = new RegExp(String.raw`(?<![\w+/-])[\w+/-]{60,76}${BREAK}`, "g");
const NEXT_LINE = new RegExp(String.raw`[\w+/-]{60,76}${BREAK}`, "y");
const LAST_LINE = /[\w+/-]{0,76}/y;
const BREAKS = new RegExp(BREAK, "g");

/** Takes the line breaks out of any base64 in which one of them goes through a secret, so that it can be found. */
export function unwrapped(text: string, secrets: readonly string[]): string {
  if (secrets.length === 0) return text;
  let done = "";
  let from = 0;
  FIRST_LINE.lastIndex = 0;
  for (let first = FIRST_LINE.exec(text); first; first = FIRST_LINE.exec(text)) {
    const end = endOfLines(text, FIRST_LINE.lastIndex);
    const lines = text.slice(first.index, end);
    const joined = lines.replace(BREAKS, "");
    const isBroken = (secret: string): boolean =>
      joined.includes(secret) && joined.split(secret).length > lines.split(secret).length;
    if (secrets.some(isBroken)) {
      done += text.slice(from, first.index) + joined;
      from = end;
    }
    FIRST_LINE.lastIndex = end;
  }
  return done + text.slice(from);
}

/** Line by line, as one pattern for megabytes of lines would overflow the stack. */
function endOfLines(text: string, start: number): number {
  NEXT_LINE.lastIndex = LAST_LINE.lastIndex = start;
  while (NEXT_LINE.test(text)) LAST_LINE.lastIndex = NEXT_LINE.lastIndex;
  LAST_LINE.test(text);
  return LAST_LINE.lastIndex;
}
