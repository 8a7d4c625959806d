import { inert, paint } from "./output.js";

/** Chinese and other wide characters take two cells. */
const WIDE = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\u3000-\u303f\uff01-\uff60]/gu;
const widthOf = (text: string): number => [...text].length + (text.match(WIDE)?.length ?? 0);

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
