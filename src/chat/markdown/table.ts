import { widthOf } from "../../system/text-width.js";
import { joined, type Rich, type Span, textOf } from "./span.js";

/** A wider grid wraps on a phone, and then reads worse than a list. */
const MAX_GRID_WIDTH = 40;

type Row = Span[][];

/** No chat draws tables: a narrow one becomes a grid in a code block, and any other a list of its rows. */
export function layOutTable(header: Row, rows: Row[], align: (string | null)[]): Rich {
  const cells = [header, ...rows].map((row) => row.map(textOf));
  const widths = header.map((_, column) => Math.max(...cells.map((row) => widthOf(row[column] ?? ""))));
  const hasLinks = [header, ...rows].flat(2).some(({ href }) => href !== undefined);
  if (hasLinks || widths.reduce((sum, width) => sum + width + 2, -2) > MAX_GRID_WIDTH) return asList(header, rows);
  const pad = (text: string, column: number): string => {
    const gap = " ".repeat((widths[column] ?? 0) - widthOf(text));
    return align[column] === "right" ? gap + text : text + gap;
  };
  const grid = cells.map((row) => row.map(pad).join("  ").trimEnd());
  grid.splice(1, 0, widths.map((width) => "─".repeat(width)).join("  "));
  return { text: grid.join("\n"), block: "" };
}

function asList(header: Row, rows: Row[]): Rich {
  if (rows.length === 0) return joined(header, " · ");
  const entry = (row: Row): Rich =>
    joined(
      row.map((cell, column) => {
        const field = joined([header[column], cell], ": ");
        return column === 0 ? field.map((span) => ({ ...span, bold: true })) : field;
      }),
      "\n   ",
    );
  return joined(rows.map(entry), "\n");
}
