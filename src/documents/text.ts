import { Unreadable } from "./unreadable.js";

/** UTF-8, or UTF-16 with a byte-order mark. Any other encoding could only be guessed. */
export function decodeText(bytes: Uint8Array): string {
  const mark = Buffer.from(bytes.subarray(0, 4)).toString("hex");
  if (mark === "fffe0000" || mark === "0000feff") throw new Unreadable("is UTF-32 text. Save it as UTF-8.");
  const encoding = mark.startsWith("fffe") ? "utf-16le" : mark.startsWith("feff") ? "utf-16be" : "utf-8";
  if (encoding === "utf-8" && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes(0)) {
    throw notADocument();
  }
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Unreadable(
      `is not ${encoding.toUpperCase()} text. It may be in an older encoding, such as GBK or Windows-1252. Save it as UTF-8.`,
    );
  }
}

export function notADocument(): Unreadable {
  return new Unreadable("is not UTF-8 text, nor a PDF, DOCX, XLSX or PPTX file. Save it as one of those.", "binary");
}
