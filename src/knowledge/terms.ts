const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}ー";
// Building these takes milliseconds, which a command that never searches should not pay. V8 caches them by source.
const isUnspaced = (word: string): boolean => word >= "\u0e00" && new RegExp(`^[${UNSPACED}]`, "u").test(word);
const words = (): RegExp => new RegExp(`[${UNSPACED}]+|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+`, "gu");
const MAX_QUERY_LENGTH = 500;
const SNIPPET_LENGTH = 200;

/** Terms that stand next to each other. With `isPrefix`, one character that a term starts with. */
export interface Phrase {
  terms: string[];
  isPrefix: boolean;
}

function wordsOf(text: string): string[] {
  return (
    text
      .normalize("NFKD")
      .replace(/[\u0300-\u036f]/g, "")
      .normalize("NFC")
      .toLowerCase()
      .match(words()) ?? []
  );
}

/** Chinese has no spaces, so each character is indexed with the next: 工作流 is 工作, 作流 and 流. */
function pairsOf(word: string): string[] {
  const characters = [...word];
  return characters.map((character, index) => character + (characters[index + 1] ?? ""));
}

/** Text as the index takes it: only letters and digits, with spaces between the terms. */
export function indexTerms(text: string): string {
  return wordsOf(text)
    .map((word) => (isUnspaced(word) ? pairsOf(word).join(" ") : word))
    .join(" ");
}

/** Nothing of a query but its letters and digits is kept, so it can never be search syntax. */
export function phrasesOf(query: string): Phrase[] {
  return [...new Set(wordsOf(query.slice(0, MAX_QUERY_LENGTH)))].map((word) => {
    if (!isUnspaced(word)) return { terms: [word], isPrefix: false };
    const pairs = pairsOf(word);
    return pairs.length === 1 ? { terms: pairs, isPrefix: true } : { terms: pairs.slice(0, -1), isPrefix: false };
  });
}

export function snippetOf(text: string, phrases: Phrase[]): string {
  // Without its ending, a word also finds the other forms that the index matched.
  const stems = phrases.flatMap(({ terms }) => terms.map((term) => term.replace(/(?<=\w{3})(ing|ed|es|s)$/, "")));
  const longestFirst = stems.sort((a, b) => b.length - a.length);
  const at = longestFirst.reduce((found, stem) => (found < 0 ? text.search(new RegExp(stem, "i")) : found), -1);
  const from = Math.max(0, at - SNIPPET_LENGTH / 4);
  const to = from + SNIPPET_LENGTH;
  const piece = text.slice(from, to).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
  return `${from > 0 ? "…" : ""}${piece.replace(/\s+/g, " ").trim()}${to < text.length ? "…" : ""}`;
}
