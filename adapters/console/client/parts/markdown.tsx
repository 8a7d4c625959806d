import type { MarkedToken, Token, Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import type { TextPart } from "../../../../src/chat/markdown/exact-text.js";
import { decodeEntities, hasDroppedCells, lexMarkdown } from "../../../../src/chat/markdown/lex.js";

const MAX_PARSED_LENGTH = 512 * 1024;

/**
 * Draws Markdown as elements, never as HTML: markup in it stays text, and an image is only linked to. `parts` are the
 * same text in pieces, when only some of it is exact.
 */
export function Markdown({ text, exact = false, parts }: { text: string; exact?: boolean; parts?: TextPart[] }) {
  const content = useMemo(() => {
    // Parsing megabytes would stall the page.
    return text.length > MAX_PARSED_LENGTH ? <pre>{text}</pre> : draw(lexMarkdown(parts ?? [{ text, exact }]));
  }, [text, exact, parts]);
  return <div class="prose">{content}</div>;
}

const draw = (tokens: Token[]): ComponentChildren => (tokens as MarkedToken[]).map(drawOne);

function drawOne(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
      return null;
    case "def":
      return <p>{token.raw}</p>;
    case "heading":
      // The page's own headings take the first three levels.
      return h(`h${Math.min(token.depth + 3, 6)}`, null, draw(token.tokens));
    case "paragraph":
      return <p>{draw(token.tokens)}</p>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, draw(token.tokens));
    case "hr":
    case "br":
      return h(token.type, null);
    case "text":
      return token.tokens ? draw(token.tokens) : decodeEntities(token.text);
    case "escape":
      return token.text;
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return <pre>{token.text}</pre>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "list":
      return token.ordered ? <ol start={token.start || 1}>{draw(token.items)}</ol> : <ul>{draw(token.items)}</ul>;
    case "list_item":
      return <li>{draw(token.tokens)}</li>;
    case "table":
      return drawTable(token);
    case "link":
    case "image":
      return drawLink(token);
    default:
      return token.raw;
  }
}

function drawLink(token: Tokens.Link | Tokens.Image): ComponentChildren {
  if (!/^(https?:\/\/|mailto:)/i.test(token.href)) return token.raw;
  return (
    <a href={token.href} title={token.href} target="_blank" rel="noopener noreferrer">
      {token.type === "link" ? draw(token.tokens) : token.text || token.href}
    </a>
  );
}

function drawTable(table: Tokens.Table): ComponentChildren {
  if (hasDroppedCells(table)) return <pre>{table.raw}</pre>;
  const { header, rows } = table;
  const row = (cells: Tokens.TableCell[]) => (
    <tr>{cells.map((cell) => h(cell.header ? "th" : "td", { class: cell.align }, draw(cell.tokens)))}</tr>
  );
  return (
    <div class="scroll">
      <table>
        <thead>{row(header)}</thead>
        <tbody>{rows.map(row)}</tbody>
      </table>
    </div>
  );
}
