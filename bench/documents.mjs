// Reads documents of about 20 MB, each in a new process, as an agent's first read_file does.
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { relations, zipOf } from "../test/documents/zip.js";
import { serveModel, toolCall } from "../test/support/model.js";
import { inProcess } from "./support/fresh.mjs";
import { withFolder } from "./support/measure.mjs";

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const word = () => randomBytes(2).toString("hex");
const sentence = () => many(14, word).join(" ");

/** 1,000 pages of 45 lines, each with a picture. */
function pdf() {
  const stream = (fields, bytes) =>
    `<<${fields}/Length ${bytes.length}>>\nstream\n${bytes.toString("latin1")}\nendstream`;
  const pages = many(1000, (page) => {
    const content = `/I Do BT /F 10 Tf 14 TL 50 760 Td ${many(45, () => `(${sentence()}) '`).join(" ")} ET`;
    return [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents ${5 + page * 3} 0 R/Resources<</Font<</F 3 0 R>>/XObject<</I ${6 + page * 3} 0 R>>>>>>`,
      stream("/Filter/FlateDecode", deflateSync(content)),
      stream("/Subtype/Image/Width 135/Height 135/ColorSpace/DeviceGray/BitsPerComponent 8", randomBytes(135 * 135)),
    ];
  });
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, page) => `${4 + page * 3} 0 R`).join(" ")}]>>`,
    "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ...pages.flat(),
  ];
  let text = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(text.length).padStart(10, "0")} 00000 n \n`;
    text += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<</Size ${objects.length + 1}/Root 1 0 R>>\nstartxref\n${text.length}\n%%EOF\n`;
  return Buffer.from(text + table + trailer, "latin1");
}

/** 1,000 pages of text, and photographs. */
const docx = () =>
  zipOf({
    "_rels/.rels": relations({ officeDocument: "word/document.xml" }),
    "word/document.xml": many(45_000, () => `<w:p><w:r><w:t>${sentence()}</w:t></w:r></w:p>`).join(""),
    "word/media/photos.jpeg": randomBytes(18_000_000),
  });

/** Nothing but cells, two of them texts that no other row has, which is the most work for its size. */
function xlsx() {
  const rows = 300_000;
  const cell = (row, column) => {
    const [type, value] = column < 2 ? [' t="s"', row * 2 + column] : ["", Math.round(Math.random() * 1e6) / 100];
    return `<c r="${"ABCDEF"[column]}${row + 1}"${type}><v>${value}</v></c>`;
  };
  return zipOf({
    "_rels/.rels": relations({ officeDocument: "xl/workbook.xml" }),
    "xl/workbook.xml": '<sheet name="A" r:id="worksheet"/>',
    "xl/_rels/workbook.xml.rels": relations({ worksheet: "a.xml", sharedStrings: "strings.xml" }),
    "xl/strings.xml": many(rows * 2, () => `<si><t>客户 ${many(4, word).join("")}</t></si>`).join(""),
    "xl/a.xml": many(rows, (row) => `<row>${many(6, (column) => cell(row, column)).join("")}</row>`).join(""),
  });
}

const html = () => Buffer.from(many(210_000, () => `<p>${sentence()} <b>${word()}</b> &amp;</p>\n`).join(""));
const txt = () => Buffer.from(many(260_000, () => `${sentence()} 周报\n`).join(""));

export default async function measure(cuegate) {
  const rows = [];
  for (const make of [pdf, docx, xlsx, html, txt]) {
    const [path, bytes] = [`large.${make.name}`, make()];
    const model = await serveModel(({ toolResults: [text] }) => text?.slice(-80) ?? toolCall("read_file", { path }));
    const files = {
      ...model.files,
      "workflows/read.yaml": { name: "read", steps: [{ id: "a", kind: "agent", prompt: "Go." }] },
    };
    const { peak, stall, seconds } = await withFolder(files, (home) => {
      mkdirSync(join(home, "workspaces/read"), { recursive: true });
      writeFileSync(join(home, "workspaces/read", path), bytes);
      return inProcess(cuegate, home, "documents.mjs", "read", path);
    }).finally(model.stop);
    const what = `${make.name.toUpperCase()} of ${Math.round(bytes.length / 1e6)} MB`;
    rows.push(
      { name: `${what}: peak memory of the process`, value: peak, unit: "MB", target: "250 MB" },
      { name: `${what}: longest stall`, value: stall, unit: "ms", target: "100 ms" },
      { name: `${what}: time`, value: seconds, unit: "s" },
    );
  }
  return rows;
}
