import { isUtf8 } from "node:buffer";
import { mapTexts } from "./json.js";

export const BLANK = "[redacted]";

export function redact(text: string, secrets: readonly string[]): string {
  return secrets.reduce((clean, secret) => clean.replaceAll(secret, BLANK), text);
}

/** A PDF can be all ASCII, and still breaks when its offsets move. */
export function isTextFile(bytes: Uint8Array): boolean {
  return isUtf8(bytes) && !bytes.includes(0) && Buffer.from(bytes.subarray(0, 5)).toString() !== "%PDF-";
}

/** A file as it may leave. Only text is rewritten: any other file goes whole, or is withheld, which gives undefined. */
export function fileWithoutSecrets(bytes: Uint8Array, secrets: readonly string[]): Buffer | undefined {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const found = secrets.filter((secret) => buffer.includes(secret) || buffer.includes(secret, 0, "utf16le"));
  if (found.length === 0) return buffer;
  return isTextFile(buffer) ? Buffer.from(redact(buffer.toString(), found)) : undefined;
}

/** Plain data with each secret blanked in every text. */
export function withoutSecrets<T>(value: T, secrets: readonly string[]): T {
  return secrets.length === 0 ? value : (mapTexts(value, (text) => redact(text, secrets)) as T);
}
