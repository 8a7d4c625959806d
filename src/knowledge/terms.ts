import { stem } from "porter2";

const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}ー";
// Building these takes milliseconds, which a command that never searches should not pay. V8 caches them by source.
const isUnspaced = (word: string): boolean => word >= "\u0e00" && new RegExp(`^[${UNSPACED}]`, "u").test(word);
const words = (): RegExp => new RegExp(`[${UNSPACED}]+|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+`, "gu");
const MAX_QUERY_LENGTH = 500;
/** PostgreSQL refuses a term of 2 KB. */
const MAX_TERM_LENGTH = 100;
const SNIPPET_LENGTH = 200;

/** What makes a sentence of a question, and says nothing of its subject. */
const FILLERS = new Set(
  `a about an and are as at be by can could did do does for from has have how i in is it me my of on or our s
  should that the their there this to was we were what when where which who why with would you your`.split(/\s+/),
);

export interface Term {
  text: string;
  /** One character of an unspaced script, which finds every pair that starts with it. */
  isPrefix: boolean;
}

export interface Query {
  terms: Term[];
  /** It has three terms or more, fillers included, so an answer may well lack some of them. */
  isLong: boolean;
}

/** Text as both databases index it: stems, and pairs of characters, each made of letters and digits alone. */
export function termsOf(text: string): string[] {
  return wordsOf(text).flatMap((word) => (isUnspaced(word) ? pairsOf(word) : stemOf(word)));
}

/** Nothing of a query but its letters and digits is kept, so it can never be search syntax. */
export function readQuery(typed: string): Query {
  const text = typed.slice(0, MAX_QUERY_LENGTH);
  const all = wordsOf(text);
  // In capitals, IT and WHO are names.
  const names = new Set(text.match(/\b[A-Z]{2,}\b/g)?.map((name) => name.toLowerCase()));
  const telling = all.filter((word) => !FILLERS.has(word) || names.has(word));
  return { terms: queryTerms(telling.length > 0 ? telling : all), isLong: queryTerms(all).length > 2 };
}

function queryTerms(queryWords: string[]): Term[] {
  const terms = queryWords.flatMap((word): Term[] => {
    if (!isUnspaced(word)) return [{ text: stemOf(word), isPrefix: false }];
    const pairs = pairsOf(word);
    if (pairs.length === 1) return [{ text: word, isPrefix: true }];
    return pairs.slice(0, -1).map((text) => ({ text, isPrefix: false }));
  });
  return [...new Map(terms.map((term) => [term.text, term])).values()];
}

function wordsOf(text: string): string[] {
  const withoutAccents = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return withoutAccents.normalize("NFC").toLowerCase().match(words()) ?? [];
}

function stemOf(word: string): string {
  if (word.length > MAX_TERM_LENGTH) return [...word].slice(0, MAX_TERM_LENGTH).join("");
  return /^[a-z]+$/.test(word) ? stem(word) : word;
}

/** Chinese has no spaces, so each character is indexed with the next: 工作流 is 工作, 作流 and 流. */
function pairsOf(word: string): string[] {
  const characters = [...word];
  return characters.map((character, index) => character + (characters[index + 1] ?? ""));
}

/** Where a text has the longest of the terms that it has, or -1. */
export function placeOf(text: string, terms: Term[]): number {
  // The stem of "policy" is "polici". A short term must be a word, or IT would be found in "with".
  const patterns = terms
    .map((term) => term.text.replace(/(?<=\w{3})[ie]$/, ""))
    .sort((a, b) => b.length - a.length)
    .map((start) => new RegExp(start.replace(/^\w{1,2}$/, "$&\\b").replace(/^\w/, "\\b$&"), "i"));
  return patterns.reduce((found, pattern) => (found < 0 ? text.search(pattern) : found), -1);
}

/** The text around a place. */
export function snippetAt(text: string, at: number): string {
  const from = Math.max(0, at - SNIPPET_LENGTH / 4);
  const to = from + SNIPPET_LENGTH;
  const piece = text.slice(from, to).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
  return `${from > 0 ? "…" : ""}${piece.replace(/\s+/g, " ").trim()}${to < text.length ? "…" : ""}`;
}
