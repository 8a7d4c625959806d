import type { Lexer, Token } from "marked";

/** The parser's time grows with the square of the unmatched marks in a paragraph, and its stack with the nesting. */
const MAX_MARKS_IN_PARAGRAPH = 600;
const DEEP_NESTING = /^(?:[ \t]{0,8}(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){24}/m;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", "#39": "'", nbsp: " " };

/** Markdown's tokens, or undefined for a text that is nested too deeply to parse. It also runs in the browser. */
export function lexMarkdown(source: string, Reader: typeof Lexer): Token[] | undefined {
  if (DEEP_NESTING.test(source)) return undefined;
  const lexer = new Reader({ gfm: true });
  const readInline = lexer.inlineTokens.bind(lexer);
  lexer.inlineTokens = (text, tokens = []) => {
    if ((text.match(/[*_~`[<]/g)?.length ?? 0) <= MAX_MARKS_IN_PARAGRAPH) return readInline(text, tokens);
    tokens.push({ type: "html", raw: text, text, block: false, pre: false });
    return tokens;
  };
  return lexer.lex(source);
}

export function decodeEntities(text: string): string {
  return text.replace(/&(#?\w+);/g, (entity, name) => (Object.hasOwn(ENTITIES, name) && ENTITIES[name]) || entity);
}
