import { setImmediate } from "node:timers/promises";
import { Unreadable } from "./unreadable.js";

const PIECE_BYTES = 512 * 1024;

/** UTF-8, or UTF-16 with a byte-order mark. Any other encoding could only be guessed. */
export async function decodeText(bytes: Uint8Array): Promise<string> {
  const mark = Buffer.from(bytes.subarray(0, 4)).toString("hex");
  if (mark === "fffe0000" || mark === "0000feff") throw new Unreadable("is UTF-32 text. Save it as UTF-8.");
  const encoding = mark.startsWith("fffe") ? "utf-16le" : mark.startsWith("feff") ? "utf-16be" : "utf-8";
  if (encoding === "utf-8" && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes(0)) {
    throw notADocument();
  }
  try {
    return await decodeInPieces(bytes, encoding);
  } catch {
    throw new Unreadable(
      `is not ${encoding.toUpperCase()} text. It may be in an older encoding, such as GBK or Windows-1252. Save it as UTF-8.`,
    );
  }
}

/** Decoding 20 MB at once would stall everything else for a tenth of a second. */
export async function decodeInPieces(bytes: Uint8Array, encoding = "utf-8"): Promise<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  let text = "";
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    if (start > 0) await setImmediate();
    text += decoder.decode(bytes.subarray(start, start + PIECE_BYTES), { stream: start + PIECE_BYTES < bytes.length });
  }
  return text;
}

export function notADocument(): Unreadable {
  return new Unreadable("is not UTF-8 text, nor a PDF, DOCX, XLSX or PPTX file. Save it as one of those.", "binary");
}
