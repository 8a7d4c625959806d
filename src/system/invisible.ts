// What takes no room, or turns text round, lets a text differ from what the person who agrees to it reads.

const INVISIBLE = /[^\P{Cc}\n\t]|[\p{Default_Ignorable_Code_Point}\u2028\u2029\ufff9-\ufffb\u{13430}-\u{1343f}]/u;
/** Emoji, Persian and Indic scripts need these, though never several in a row, nor among ASCII letters. */
const SHAPING = /(?<=\p{Emoji})[\ufe0e\ufe0f]\u200d?|(?<=[^\p{ASCII}\p{Default_Ignorable_Code_Point}])[\u200c\u200d]/u;
const SHAPING_OR_INVISIBLE = new RegExp(`(?<shaping>${SHAPING.source})|${INVISIBLE.source}`, "gu");

const numberOf = (character: string): string =>
  `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;

export function firstInvisible(text: string): { number: string; line: number } | undefined {
  for (const found of text.matchAll(SHAPING_OR_INVISIBLE)) {
    if (found.groups?.shaping) continue;
    return { number: numberOf(found[0]), line: text.slice(0, found.index).split("\n").length };
  }
  return undefined;
}

/** Writes each invisible character as its number, such as `[U+202E]`. */
export const withInvisibleShown = (text: string): string =>
  text.replace(SHAPING_OR_INVISIBLE, (found, shaping?: string) => shaping ?? `[${numberOf(found)}]`);
