import { type Attributes, prefixed, type Relation, type XmlListener } from "./office-package.js";

/** The properties of a Word paragraph that decide what stands before its text. */
export interface ParagraphFormat {
  style?: string;
  list?: string;
  level?: number;
}

interface Paragraph extends ParagraphFormat {
  text: string;
}

/**
 * Turns paragraphs and tables into lines; Word and PowerPoint name their tags alike. A text box puts paragraphs inside
 * a paragraph, and a cell may hold a table, so each kind has a stack.
 */
export function paragraphListener(
  write: (line: string) => void,
  relations: Map<string, Relation>,
  labelOf: (format: ParagraphFormat) => string = () => "",
): XmlListener {
  const path: string[] = [];
  const paragraphs: Paragraph[] = [];
  const rows: string[][] = [];
  const cells: { lines: string[]; span: number }[] = [];
  let link: string | undefined;
  let footnote: string | undefined;

  const emit = (line: string): void => {
    const cell = cells.at(-1);
    if (cell) cell.lines.push(line);
    else write(line);
  };
  const add = (text: string): void => {
    const paragraph = paragraphs.at(-1);
    if (paragraph) paragraph.text += text;
  };

  function readProperty(tag: string, attributes: Attributes): void {
    const [paragraph, cell] = [paragraphs.at(-1), cells.at(-1)];
    const value = (): string | undefined => prefixed(attributes, "val");
    // A tracked change keeps the former properties.
    if (path.includes("pPrChange")) return;
    if (paragraph && tag === "pStyle") paragraph.style = value();
    else if (paragraph && tag === "numId") paragraph.list = value();
    else if (paragraph && tag === "ilvl") paragraph.level = Number(value());
    else if (cell && tag === "gridSpan") cell.span = Math.min(Number(value()) || 1, 64);
  }

  return {
    open(tag, attributes) {
      if (tag === "p") paragraphs.push({ text: "" });
      else if (tag === "tr") rows.push([]);
      else if (tag === "tc") cells.push({ lines: [], span: 1 });
      else if (tag === "br" || tag === "cr") add("\n");
      else if (tag === "tab" && path.at(-1) === "r") add("\t");
      else if (tag === "noBreakHyphen") add("-");
      else if (tag === "hyperlink" || tag === "hlinkClick")
        link = relations.get(prefixed(attributes, "id") ?? "")?.target;
      else if (tag === "footnoteReference") add(`[^${prefixed(attributes, "id")}]`);
      else if (tag === "footnoteRef") add(`[^${footnote}]:`);
      else if (tag === "footnote") footnote = prefixed(attributes, "id");
      else readProperty(tag, attributes);
      path.push(tag);
    },
    text(text) {
      if (path.at(-1) === "t") add(text);
    },
    close(tag) {
      path.pop();
      // Word's link is around its runs, and PowerPoint's is inside one.
      if (link && (tag === "hyperlink" || (tag === "r" && !path.includes("hyperlink")))) {
        if (link.includes(":") && !paragraphs.at(-1)?.text.endsWith(link)) add(` (${link})`);
        link = undefined;
      } else if (tag === "p") {
        const paragraph = paragraphs.pop();
        const label = paragraph ? labelOf(paragraph) : "";
        if (paragraph?.text.trim()) emit(label + paragraph.text.trimEnd());
      } else if (tag === "tc") {
        const { lines = [], span = 1 } = cells.pop() ?? {};
        rows.at(-1)?.push(lines.join(" ").replace(/\n/g, " ").replaceAll("|", "\\|"), ...Array(span - 1).fill(""));
      } else if (tag === "tr") {
        const row = rows.pop() ?? [];
        if (row.some(Boolean)) emit(`| ${row.join(" | ")} |`);
      }
    },
  };
}
