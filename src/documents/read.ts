import { existsSync, readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { decodeInPieces, decodeText } from "./text.js";
import { damaged, inMebibytes, LIMITS, tooLarge, Unreadable } from "./unreadable.js";
import type { Format } from "./worker.js";

export interface ReadOptions {
  /** What messages call the file. Its extension is how HTML is told from other text. */
  name?: string;
  signal?: AbortSignal;
  /** Is told when only a part could be read, as of a PDF with some scanned pages. */
  warn?: (message: string) => void;
  /** Gives HTML as it is written. */
  markup?: boolean;
}

const CONTAINER_OF_OLD_OFFICE = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

/** The text of a text, HTML, PDF, Word, Excel or PowerPoint file. Throws `Unreadable` when there is none to be had. */
export async function readDocument(file: string, options: ReadOptions = {}): Promise<string> {
  const { name = basename(file), signal } = options;
  signal?.throwIfAborted();
  const stats = existsSync(file) ? statSync(file) : undefined;
  // Reading a pipe would never end.
  if (!stats?.isFile()) throw new Error(`there is no file at ${name}`);
  if (stats.size > LIMITS.bytes) throw named(tooLarge(`is over the limit of ${inMebibytes(LIMITS.bytes)}`), name);
  // Reading the largest stalls the process for a few milliseconds. A usual one is read sooner than the thread pool answers.
  return textOfDocument(readFileSync(file), { ...options, name });
}

/** The same for bytes, which it takes over: the caller must not use them again. */
export async function textOfDocument(bytes: Uint8Array, options: ReadOptions & { name: string }): Promise<string> {
  const { name, signal, warn, markup } = options;
  try {
    if (bytes.length === 0 && isDocument(name)) throw damaged("it has no bytes");
    const format = formatOf(bytes, name);
    if (!format || (format === "html" && markup)) return await decodeText(bytes);
    const { utf8, gap } = await (await import("./workers.js")).extractInWorker(format, bytes, signal);
    if (gap) warn?.(`${name} ${gap}`);
    return (await decodeInPieces(utf8)).trimEnd();
  } catch (error) {
    throw error instanceof Unreadable ? named(error, name) : error;
  }
}

export const isDocument = (name: string): boolean => /\.(pdf|docx|xlsx|pptx)$/i.test(name);
export const isHtml = (name: string): boolean => /\.x?html?$/i.test(name);

/** By the content where it tells, since people rename files and chats drop names. Undefined for plain text. */
function formatOf(bytes: Uint8Array, name: string): Format | undefined {
  const start = Buffer.from(bytes.subarray(0, 1024)).toString("latin1");
  // Some programs put a few bytes before a PDF's header, but a text that mentions one is no PDF.
  if (start.startsWith("%PDF-") || (/\.pdf$/i.test(name) && start.includes("%PDF-"))) return "pdf";
  if (start.startsWith("PK\x03\x04") || start.startsWith(CONTAINER_OF_OLD_OFFICE)) return "office";
  return isHtml(name) ? "html" : undefined;
}

const named = ({ problem, kind }: Unreadable, name: string): Unreadable => new Unreadable(problem, kind, name);
