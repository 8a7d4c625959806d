// The fixtures were written by other programs; make-fixtures.py says which.
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readDocument, textOfDocument } from "../../src/documents/read.js";
import { makeHome } from "../support/home.js";
import { relations, zipOf } from "./zip.js";

const fixture = (name) => join(import.meta.dirname, "fixtures", name);
const textOf = (bytes, name = "f") => textOfDocument(Buffer.from(bytes), { name }).catch(({ message }) => message);
const wordFile = (body, parts = {}, sizes = {}) =>
  zipOf(
    { "_rels/.rels": relations({ officeDocument: "word/document.xml" }), "word/document.xml": body, ...parts },
    sizes,
  );

test.for([
  ["lease.pdf", "[Page 1]\nRent is due in May.\nDeposit: 900\n\n[Page 2]\n租金五月到期\n[Field tenant: Dana]"],
  ["no-printing.pdf", "Rent is due in May.\nDeposit: 900"],
  [
    "lease.docx",
    "# Lease 租约\nRent & fees: 900\n1. Pay on time\n- No pets\n2. Give notice\n| Room |  | Size |\n| Hall |  | 12 |\n\n[Header]\nConfidential",
  ],
  [
    "costs.xlsx",
    '[Sheet Costs]\nItem,Day,Amount,Share,Zip,Paid\n"Desk, ""oak""",2024-02-01,0.3,7.5%,00501,TRUE\n椅子,2024-03-04 09:30:00,,08:15:00,30:00:00,=C2*2\n\n[Hidden sheet Old]\n,gone',
  ],
  ["mac.xlsx", "[Sheet Sheet1]\nDue,2024-02-01,42"],
  ["plan.pptx", "[Slide 1]\nPlan\nShip in May (https://example.com/plan)\nNotes: Mention the risk\n\n[Slide 2]\nCosts"],
])("%s is read, whatever it is called", async ([name, text]) => {
  expect(await readDocument(fixture(name), { name: "upload.bin" })).toBe(text);
});

test("a Word file keeps its clause numbers and footnotes, and has a text box once", async () => {
  const text = (words) => `<w:r><w:t>${words}</w:t></w:r>`;
  const clause = (level, inner) =>
    `<w:p><w:pPr><w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="1"/></w:numPr></w:pPr>${inner}</w:p>`;
  const level = (at, format, pattern) =>
    `<w:lvl w:ilvl="${at}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${pattern}"/></w:lvl>`;
  const box = `<w:p>${text("Box")}</w:p>`;
  const body = [
    clause(0, text("Rent")),
    clause(1, `${text("Monthly")}<w:r><w:footnoteReference w:id="2"/></w:r>`),
    clause(0, text("Term")),
    clause(1, text("A year")),
    `<w:p><mc:Choice>${box}</mc:Choice><mc:Fallback>${box}</mc:Fallback></w:p>`,
  ];
  const file = wordFile(body.join(""), {
    "word/_rels/document.xml.rels": relations({ numbering: "numbering.xml", footnotes: "/word/footnotes.xml" }),
    "word/numbering.xml": `<w:abstractNum w:abstractNumId="0">${level(0, "upperRoman", "%1.")}${level(1, "lowerLetter", "%1(%2)")}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>`,
    "word/footnotes.xml": `<w:footnote w:id="2"><w:p><w:r><w:footnoteRef/></w:r>${text(" In advance")}</w:p></w:footnote>`,
  });
  expect(await textOf(file)).toBe(
    "I. Rent\n  I(a) Monthly[^2]\nII. Term\n  II(a) A year\nBox\n\n[Footnotes]\n[^2]: In advance",
  );
});

test("HTML is its words, with its title, links, lists and table cells apart", async () => {
  const html = `<html><head><title>Menu</title><style>p{}</style></head><body><h1>Caf&eacute; &#x5468;</h1><script>a<b</script>
    <ol><li>Tea</li><li><a href="/cake">Cake</a></li></ol><table><tr><td>1</td><td>2</td></tr><tr><td>3</td></tr></table>
    <img alt="Logo" src="data:image/png;base64,AAAA"></body></html>`;
  expect((await textOf(html, "menu.HTML")).replace(/\n+/g, "\n")).toBe(
    "Menu\nCafé 周\n 1. Tea\n 2. Cake (/cake)\n1 | 2 |\n3 |\n[Logo]",
  );
});

test("a long page loses nothing where it is cut into pieces", async () => {
  const lines = Array.from({ length: 40_000 }, (_, index) => `周报 ${index}`);
  const html = lines.map((line) => `<p>${line}<template><p>hidden</p></template>`).join("");
  expect((await textOf(html, "long.html")).split(/\n+/)).toEqual(lines);
});

test("text with a byte-order mark is read, and another encoding is refused", async () => {
  const utf16 = () => Buffer.from("\ufeff周报", "utf16le");
  for (const bytes of ["\ufeff周报", utf16(), utf16().swap16()]) expect(await textOf(bytes)).toBe("周报");
  expect(await textOf(Buffer.from("d6dcb1a8", "hex"))).toMatch(/not UTF-8 text.*GBK.*Save it as UTF-8/);
  expect(await textOf(Buffer.from("week", "utf16le"))).toMatch(/not UTF-8 text/);
  expect(await textOf("A PDF starts with %PDF-1.7", "notes.md")).toBe("A PDF starts with %PDF-1.7");
});

test("a locked, scanned, damaged or foreign file is named with its cause and fix", async () => {
  const bytes = (name) => readFileSync(fixture(name));
  for (const name of ["locked.pdf", "locked.xlsx"]) {
    expect(await textOf(bytes(name), name)).toBe(`${name} is protected by a password. Save a copy without one.`);
  }
  for (const name of ["lease.pdf", "lease.docx"]) {
    expect(await textOf(bytes(name).subarray(0, 900), name)).toMatch(/is damaged or cut short.*download it again/);
  }
  expect(await textOf("", "export.xlsx")).toContain("is damaged");
  expect(await textOf(bytes("scan.pdf"))).toMatch(/it is a scan.*OCR/);
  expect(await textOf(Buffer.from("d0cf11e0a1b11ae10000", "hex"))).toMatch(/old Office format.*DOCX/);
  expect(await textOf(zipOf({ "a.txt": "a" }))).toMatch(/nor a PDF, DOCX/);
});

test("pages with no text are reported", async () => {
  const warnings = [];
  const text = await readDocument(fixture("part-scan.pdf"), { warn: (message) => warnings.push(message) });
  expect(text).toContain("[Page 2 has no text]");
  expect(warnings).toEqual([expect.stringContaining("part-scan.pdf has no text on page 2.")]);
});

test("a zip bomb is refused, whether it states its size or hides it, and so is a file past the limit", async () => {
  const padding = " ".repeat(2 ** 20);
  expect(await textOf(wordFile(padding, {}, { "word/document.xml": 2 ** 31 }))).toContain("limit of 500 MiB");
  expect(await textOf(wordFile(padding, {}, { "word/document.xml": 100 }))).toContain("damaged");
  const huge = join(makeHome({ "huge.txt": "" }), "huge.txt");
  truncateSync(huge, 51 * 2 ** 20);
  await expect(readDocument(huge)).rejects.toThrow("huge.txt is over the limit of 50 MiB");
});

test("a sheet that repeats one long cell is refused at the limit on text", async () => {
  const file = zipOf({
    "_rels/.rels": relations({ officeDocument: "xl/workbook.xml" }),
    "xl/workbook.xml": '<sheet name="A" r:id="worksheet"/>',
    "xl/_rels/workbook.xml.rels": relations({ worksheet: "a.xml", sharedStrings: "strings.xml" }),
    "xl/strings.xml": `<si><t>${"a".repeat(2 ** 20)}</t></si>`,
    "xl/a.xml": '<row><c t="s"><v>0</v></c></row>'.repeat(10_000),
  });
  expect(await textOf(file)).toContain("more text than the limit of 50 MiB");
});

test("a cancelled reading stops, and the next one works", async () => {
  const stop = new AbortController();
  const reading = textOfDocument(readFileSync(fixture("lease.pdf")), { name: "a", signal: stop.signal });
  setImmediate(() => stop.abort(new Error("cancelled")));
  await expect(reading).rejects.toThrow("cancelled");
  expect(await readDocument(fixture("mac.xlsx"))).toContain("Due");
});
