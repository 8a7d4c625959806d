import type { MarkedToken, Token, Tokens } from "marked";
import { type ComponentChildren, createContext, h } from "preact";
import { useContext, useMemo } from "preact/hooks";
import type { TextPart } from "../../../../src/chat/markdown/exact-text.js";
import { decodeEntities, hasDroppedCells, lexMarkdown } from "../../../../src/chat/markdown/lex.js";
import { artifactUrl, type Snapshot } from "../api.js";
import { say } from "../preferences.js";

const MAX_PARSED_LENGTH = 512 * 1024;

/** The files that the Markdown inside may show as pictures, and the name of the file that it comes from. */
export const KeptFiles = createContext<{ run: string; files: Snapshot[]; from?: string }>({ run: "", files: [] });

/**
 * Draws Markdown as elements, never as HTML: markup in it stays text, and a picture elsewhere is only linked to. `parts` are the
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
    case "image":
      return isAddress(token.href) ? drawLink(token) : <Picture token={token} />;
    case "link":
      return drawLink(token);
    default:
      return token.raw;
  }
}

const isAddress = (href: string): boolean => /^(https?:\/\/|mailto:)/i.test(href);

function Picture({ token: { href, text } }: { token: Tokens.Image }) {
  const { run, files, from = "" } = useContext(KeptFiles);
  if (/^data:image\//i.test(href)) return <img src={href} alt={text} />;
  // As addresses, so that `./a b.png` and `a%20b.png` are one file. A summary's text may come from any of the files.
  const addressOf = (name: string, base = "") =>
    URL.canParse(name, `file:///${base}`) && new URL(name, `file:///${base}`).href;
  const wanted = [from, ...files.map(({ name }) => name)].map((base) => addressOf(href, base));
  const file = wanted.flatMap((one) => files.filter(({ name }) => one && addressOf(name) === one))[0];
  if (file) return <img src={artifactUrl(run, file)} alt={text} />;
  return <span class="muted">{say().pictureNotKept(text, href)}</span>;
}

function drawLink(token: Tokens.Link | Tokens.Image): ComponentChildren {
  if (!isAddress(token.href)) return token.raw;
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
