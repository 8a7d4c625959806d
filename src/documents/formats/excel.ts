import { Output } from "../output.js";
import { numberWriters } from "./excel-numbers.js";
import { type Attributes, type OfficePackage, prefixed, targetsOf, type XmlListener } from "./office-package.js";

const MAX_COLUMNS = 16_384;

type ShowValue = (value: string, cell: Attributes) => string;

/** Each sheet as CSV under its name. Empty rows are left out. */
export async function readWorkbook(office: OfficePackage, main: string, output: Output): Promise<void> {
  const relations = await office.relationsOf(main);
  const sheets: { title: string; part: string }[] = [];
  let countsFrom1904 = false;
  await office.read(main, {
    open(tag, attributes) {
      const { name, state = "visible", date1904 } = attributes;
      if (tag === "workbookPr") countsFrom1904 = date1904 === "1" || date1904 === "true";
      const sheet = tag === "sheet" && relations.get(prefixed(attributes, "id") ?? "");
      if (sheet)
        sheets.push({ title: `${state === "visible" ? "Sheet" : "Hidden sheet"} ${name}`, part: sheet.target });
    },
  });
  const shared = await readSharedStrings(office, targetsOf(relations, "sharedStrings")[0]);
  const writers = await numberWriters(office, targetsOf(relations, "styles")[0], countsFrom1904);
  const show: ShowValue = (value, { t: type = "n", s: style = 0 }) => {
    if (type === "s") return shared(Number(value));
    if (type === "b") return value === "1" ? "TRUE" : "FALSE";
    return type === "n" ? (writers[Number(style)]?.(Number(value)) ?? value) : unescaped(value);
  };
  for (const { title, part } of sheets) {
    let isTitled = false;
    const write = (line: string): void => {
      if (!isTitled) output.section(title);
      isTitled = true;
      output.line(line);
    };
    await office.read(part, sheetListener(write, show));
  }
}

function sheetListener(write: (line: string) => void, show: ShowValue): XmlListener {
  let row: string[] = [];
  let column = -1;
  let cell: Attributes = {};
  let value = "";
  let formula = "";
  let inside = "";
  return {
    open(tag, attributes) {
      inside = tag;
      if (tag !== "c") return;
      cell = attributes;
      column = cell.r ? columnOf(cell.r) : column + 1;
      value = "";
      formula = "";
    },
    text(text) {
      if (inside === "v" || inside === "t") value += text;
      else if (inside === "f") formula += text;
    },
    close(tag) {
      inside = "";
      if (tag === "c" && value !== "") row[column] = quoted(show(value, cell));
      // A program that writes formulas may leave it to Excel to work them out. Excel's own empty result is typed.
      else if (tag === "c" && formula !== "" && cell.t !== "str") row[column] = quoted(`=${formula}`);
      else if (tag === "row") {
        if (row.some(Boolean)) write(row.join(","));
        row = [];
        column = -1;
      }
    },
  };
}

/** Gives a text by its index. They are kept end to end as bytes: as strings, each would hold on to its piece of XML. */
async function readSharedStrings(office: OfficePackage, part: string | undefined): Promise<(index: number) => string> {
  const texts = new Output();
  const starts = [0];
  let current = "";
  let isText = false;
  if (!part) return () => "";
  await office.read(part, {
    open(tag) {
      isText = tag === "t";
    },
    text(text) {
      if (isText) current += text;
    },
    close(tag) {
      isText = false;
      if (tag !== "si") return;
      texts.line(unescaped(current));
      starts.push(texts.size);
      current = "";
    },
  });
  const bytes = texts.bytes();
  return (index) => bytes.toString("utf8", starts[index] ?? 0, (starts[index + 1] ?? 0) - 1);
}

/** 0 for `A1`, 26 for `AA1`. */
function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at++) column = column * 26 + reference.charCodeAt(at) - 64;
  if (column < 1 || column > MAX_COLUMNS) throw new Error(`there is no cell ${reference.slice(0, 20)}`);
  return column - 1;
}

const quoted = (text: string): string => (/[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

/** Excel writes control characters as `_x000D_`. */
function unescaped(text: string): string {
  return text.replace(/_x([\dA-F]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}
