import type { Output } from "../output.js";
import { notADocument } from "../text.js";
import { locked, Unreadable } from "../unreadable.js";
import { readWorkbook } from "./excel.js";
import { openPackage, targetsOf } from "./office-package.js";
import { readPresentation } from "./powerpoint.js";
import { readWordDocument } from "./word.js";

const READERS = new Map([
  ["word", readWordDocument],
  ["xl", readWorkbook],
  ["ppt", readPresentation],
]);

export async function readOffice(data: Uint8Array, output: Output): Promise<void> {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
  // Office wraps an encrypted file in the container of its old formats.
  if (bytes.toString("latin1", 0, 2) !== "PK") {
    if (bytes.includes("EncryptedPackage", 0, "utf16le")) throw locked();
    throw new Unreadable("is in an old Office format. Save it as DOCX, XLSX or PPTX.");
  }
  const office = await openPackage(bytes);
  const [main = ""] = targetsOf(await office.relationsOf(""), "officeDocument");
  const read = main.endsWith(".xml") && READERS.get(main.split("/")[0] ?? "");
  if (!read) throw notADocument();
  await read(office, main, output);
  if (!output.isEmpty) return;
  if (office.hasPictures) throw new Unreadable("has no text, only pictures. Run it through OCR, or use the original.");
  throw new Unreadable("is empty.", "empty");
}
