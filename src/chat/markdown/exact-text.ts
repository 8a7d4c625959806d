import type { Token, Tokens } from "marked";

/** A piece of a text. An exact one, such as a script's output, is shown as it is. Any other is Markdown. */
export interface TextPart {
  text: string;
  exact: boolean;
}

/** Unicode keeps these two for a program's own use. Between them stands the number of an exact part. */
const MARKER = /\ufdd0(\d+)\ufdd1/g;
/** Words, numbers and simple addresses, which Markdown reads as they are wherever they stand. */
const HARMLESS = /^(?!\d+\.(?: |$))[\p{L}\p{N}](?:[\p{L}\p{M}\p{N},.:%/'?=，。：-]| (?=\S))*$/u;
const HARMLESS_LENGTH = 500;
/** One line with nothing in it that a proportional font, or a platform, could make hard to read exactly. */
const SENTENCE = /^(?!.*(?:^ | {2}| $))[^\p{C}*_`~<>|\\/$#=@{}[\]]+$/u;
const DIFF_HUNK = /^@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@/m;

export const asMarkdown = (text: string): TextPart[] => [{ text, exact: false }];

/** A text in pieces, from the places of the exact ones. */
export function partsOf(text: string, exactRanges: readonly (readonly [number, number])[] = []): TextPart[] {
  const edges = [0, ...exactRanges.flat(), text.length];
  return edges
    .slice(1)
    .map((end, index) => ({ text: text.slice(edges[index], end), exact: index % 2 === 1 }))
    .filter((part) => part.exact || part.text !== "");
}

export const isMarkdownFile = (name: string): boolean => /\.(md|markdown)$/i.test(name);

export const literalToken = (text: string): Tokens.Escape => ({ type: "escape", raw: text, text });
export const codeBlockToken = (text: string): Tokens.Code => ({ type: "code", raw: text, text });

/** A model may answer with a bare diff, whose `-` and `+` would both become bullets. */
function isBareDiff(text: string): boolean {
  const hunk = text.search(DIFF_HUNK);
  return hunk >= 0 && !/^(```|~~~)/m.test(text.slice(0, hunk));
}

/**
 * Gives Markdown with a marker in the place of each exact part, and a function that puts the parts back into its
 * tokens. So an author may write a value into a sentence, a table, a link or a fence, and the value can end none of them.
 */
export function setExactAside(parts: readonly TextPart[]): { markdown: string; restore(tokens: Token[]): Token[] } {
  const aside: string[] = [];
  const written = parts.map(({ text, exact }) => {
    if (!exact && !isBareDiff(text)) return text.replaceAll("\ufdd0", "\ufffd");
    if (text === "" || (text.length <= HARMLESS_LENGTH && HARMLESS.test(text))) return text;
    return `\ufdd0${aside.push(text) - 1}\ufdd1`;
  });
  const filledIn = (text: string): string => text.replace(MARKER, (_, number) => aside[Number(number)] ?? "");

  /** In running text an exact part becomes code, unless it is plain words. Anywhere else, as in a fence or an address, it is literal already. */
  function restore(value: unknown): unknown {
    if (typeof value === "string") return filledIn(value);
    if (Array.isArray(value)) return value.flatMap((item) => (isRunningText(item) ? splitText(item) : [restore(item)]));
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, restore(field)]));
  }

  function splitText({ raw }: Tokens.Text): Token[] {
    // Splitting by a pattern with a group leaves the group's matches at the odd places.
    return raw.split(MARKER).map((piece, index): Token => {
      if (index % 2 === 0) return { type: "text", raw: piece, text: piece };
      const text = aside[Number(piece)] ?? "";
      if (SENTENCE.test(text)) return literalToken(text);
      const isOneLine = !text.includes("\n") && text === text.trim();
      return isOneLine ? { type: "codespan", raw: text, text } : codeBlockToken(text.replace(/\r?\n$/, ""));
    });
  }

  return {
    markdown: written.join(""),
    restore: (tokens) => (aside.length > 0 ? (restore(tokens) as Token[]) : tokens),
  };
}

function isRunningText(value: unknown): value is Tokens.Text {
  const token = value as Partial<Tokens.Text> | null;
  return token?.type === "text" && token.tokens === undefined;
}
