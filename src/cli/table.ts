import { widthOf } from "../system/text-width.js";
import { inert, paint } from "./output.js";

/** Aligned columns under a heading. A column with nothing in it is left out. */
export function table(heading: string[], rows: string[][]): string {
  const cells = rows.map((row) => row.map((cell) => inert(cell).replace(/\s+/g, " ").trim()));
  const columns = heading
    .map((title, index) => ({
      title,
      index,
      width: cells.reduce((most, row) => Math.max(most, widthOf(row[index] ?? "")), 0),
    }))
    .filter(({ width }) => width > 0);
  const line = (row: string[]): string =>
    columns
      .map(
        ({ title, index, width }) =>
          (row[index] ?? "") + " ".repeat(Math.max(width, title.length) - widthOf(row[index] ?? "")),
      )
      .join("  ")
      .trimEnd();
  return [paint("dim", line(heading)), ...cells.map(line)].join("\n");
}
