// This file and exact-text.ts also run in the browser, so that the console reads a text as chat does.
import { decodeHTMLStrict } from "entities/decode";
import { Lexer, Marked, type MarkedToken, type Token, type Tokens } from "marked";
import cjkFriendly from "marked-cjk-friendly";
import { codeBlockToken, literalToken, setExactAside, type TextPart } from "./exact-text.js";

/** The parser's time grows with the square of the unmatched marks in a paragraph, and its stack with the nesting. */
const MAX_MARKS_IN_PARAGRAPH = 600;
const DEEP_NESTING = /^(?:[ \t]{0,8}(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){24}/m;

/** CommonMark does not close bold after full-width punctuation with no space behind it, as Chinese is written. */
const { defaults: OPTIONS } = new Marked({ gfm: true }, cjkFriendly());

/** The tokens of a text whose parts are Markdown or exact. No character of an exact part is read as a mark. */
export function lexMarkdown(parts: readonly TextPart[]): Token[] {
  const { markdown, restore } = setExactAside(parts);
  if (DEEP_NESTING.test(markdown)) return [codeBlockToken(parts.map(({ text }) => text).join(""))];
  const lexer = new Lexer(OPTIONS);
  const readInline = lexer.inlineTokens.bind(lexer);
  lexer.inlineTokens = (text, tokens = []) => {
    if ((text.match(/[*_~`[<]/g)?.length ?? 0) > MAX_MARKS_IN_PARAGRAPH) tokens.push(literalToken(text));
    else keepStrayMarks(readInline(text, tokens));
    return tokens;
  };
  return restore(lexer.lex(markdown));
}

/** Models write names, paths and sums in their prose. Where emphasis would eat their marks, it stays as written. */
function keepStrayMarks(tokens: Token[]): void {
  for (const [index, { type, raw }] of (tokens as MarkedToken[]).entries()) {
    const isInsideWord = /[A-Za-z0-9/]$/.test(tokens[index - 1]?.raw ?? "");
    const isName = type === "strong" && /^__\w+__$/.test(raw); // __init__.py
    const isProductOrGlob = type === "em" && raw.startsWith("*") && isInsideWord; // 2*3*4, /srv/*/cache/*
    const isRange = type === "del" && !raw.startsWith("~~"); // 1~2 or 3~4
    if (isName || isProductOrGlob || isRange) tokens[index] = literalToken(raw);
  }
}

/** The parser drops the cells of a row that is longer than the header. */
export function hasDroppedCells({ raw, header }: Tokens.Table): boolean {
  const cellsIn = (line: string): number =>
    line
      .trim()
      .replace(/\\.|^\||\|$/g, "")
      .split("|").length;
  return raw.split("\n").some((line) => cellsIn(line) > header.length);
}

/** Only with its semicolon, as in CommonMark, so that `?a=1&copy=2` stays an address. */
export const decodeEntities = (text: string): string => decodeHTMLStrict(text);
