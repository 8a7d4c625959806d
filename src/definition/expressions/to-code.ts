import type { Reference, Template } from "../plan.js";

/** JSONata in which each reference has become a variable. */
export interface Code {
  source: string;
  /** By the variable's name, without its `$`. */
  variables: Map<string, { reference: Reference; isQuoted: boolean }>;
}

/** The author's expression is at fault. */
export class ExpressionError extends Error {}

/** Stands for a reference while the text is scanned. A definition's text is refused if it holds one. */
const HOLE = "\0";
/** A comment, text in either quotes, a quoted field name, a regular expression, or a reference. */
const TOKEN = new RegExp(
  [
    String.raw`/\*[^]*?\*/`,
    String.raw`"(?:\\[^]|[^"\\])*"`,
    String.raw`'(?:\\[^]|[^'\\])*'`,
    "`[^`]*`",
    // A slash divides after a value, and opens a regular expression where a value is due.
    String.raw`(?<=(?:^|[(\[{,;:?=<>&|]|\b(?:and|or|in))\s*)/(?:\\[^]|[^/\\])+/`,
    HOLE,
  ].join("|"),
  "g",
);

/** No value is ever part of the code. Inside quotes, the variable is joined to the text around it. */
export function toCode(template: Template): Code {
  if (template.some((part) => typeof part === "string" && part.includes(HOLE)))
    throw new ExpressionError("it holds a NUL character");
  const references = template.filter((part) => typeof part !== "string");
  const variables: Code["variables"] = new Map();
  const nextVariable = (isQuoted: boolean): string => {
    const name = `reference_${variables.size}`;
    variables.set(name, { reference: references[variables.size] as Reference, isQuoted });
    return `$${name}`;
  };
  const joinText = (quotedPieces: string[]): string =>
    quotedPieces.reduce((code, piece) => `${code} & ${nextVariable(true)} & ${piece}`);

  const text = template.map((part) => (typeof part === "string" ? part : HOLE)).join("");
  const source = text.replace(TOKEN, (token) => {
    if (token === HOLE) return `(${nextVariable(false)})`;
    if (!token.includes(HOLE)) return token;
    if (token.startsWith("/*")) return token.replaceAll(HOLE, () => nextVariable(true));
    const [quote] = token;
    if (quote === "/")
      throw new ExpressionError('a reference cannot be part of a regular expression; use $contains(TEXT, "{{...}}")');
    const pieces = token.slice(1, -1).split(HOLE);
    if (quote === "`") return `$lookup($, ${joinText(pieces.map((piece) => JSON.stringify(piece)))})`;
    return `(${joinText(pieces.map((piece) => quote + piece + quote))})`;
  });
  return { source, variables };
}
