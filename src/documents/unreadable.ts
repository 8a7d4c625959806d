const MIB = 1024 * 1024;

export const LIMITS = {
  /** For a file, and for the text that comes out of it. */
  bytes: 50 * MIB,
  /** For the parts of an Office file that hold text. */
  unpackedBytes: 500 * MIB,
  memoryBytes: 1024 * MIB,
  seconds: 120,
};

export const inMebibytes = (bytes: number): string => `${Math.round(bytes / MIB)} MiB`;

/** `scan` is a PDF with no text, `empty` an Office file with none, and `binary` neither text nor a document. */
export type UnreadableKind = "scan" | "empty" | "binary" | "damaged" | "other";

/** A file whose text cannot be had. The message has the cause and the fix. */
export class Unreadable extends Error {
  constructor(
    /** What follows the file's name in a sentence. */
    readonly problem: string,
    readonly kind: UnreadableKind = "other",
    fileName = "The file",
  ) {
    super(`${fileName} ${problem}`);
  }
}

export const tooLarge = (what: string): Unreadable => new Unreadable(`${what}. Split it into smaller files.`);

export const damaged = (detail: string): Unreadable =>
  new Unreadable(`is damaged or cut short (${detail.replace(/\.$/, "")}). Save or download it again.`, "damaged");

export const locked = (): Unreadable => new Unreadable("is protected by a password. Save a copy without one.");
