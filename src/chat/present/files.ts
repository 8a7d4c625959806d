import { basename, resolve } from "node:path";
import type { Snapshot } from "../../core/state.js";
import { redact, redactBytes } from "../../system/redact.js";
import { parseMarkdown } from "../markdown/parse.js";
import { code, italic, oneLine, paragraphs, type Rich } from "../markdown/span.js";
import { sizeOf } from "../words/words.js";
import { opening, type Part, type Reader, several, single } from "./rendered-message.js";

/** A text that takes more messages or characters than this is attached instead. */
const MAX_MESSAGES = 4;
const MAX_INLINE_LENGTH = 12_000;
const PREVIEW_LENGTH = 700;
/** Files that are sent for one notice. The rest are counted. */
const MAX_FILES = 10;
/** More text files than this go as one document, since each message takes its turn in the chat's queue. */
const MAX_SEPARATE_TEXTS = 3;
const CAPTION_LENGTH = 120;

const isImage = (name: string): boolean => /\.(png|jpe?g|gif|webp)$/i.test(name);
export const isText = (name: string): boolean => /\.(md|markdown|txt)$/i.test(name);

interface Source {
  name: string;
  size: number;
  read(): Promise<Uint8Array | undefined>;
  /** Where else it can be had. */
  whereabouts: Rich;
}

function filePart(reader: Reader, { name, size, read, whereabouts }: Source, caption?: Rich): Part {
  const { words, fileBytes } = reader;
  const shown = oneLine(name, CAPTION_LENGTH);
  const instead = (why: string): Part => single(reader, paragraphs(caption, ["📎 ", why, " ", whereabouts]));
  if (size > fileBytes) return instead(words.fileTooLarge(shown, sizeOf(size), sizeOf(fileBytes)));
  // Platforms refuse an empty upload.
  if (size === 0) return single(reader, paragraphs(caption, `📎 ${shown} (${sizeOf(0)})`));
  const readSafely = async () => {
    const bytes = await read();
    return bytes && redactBytes(bytes, reader.services.config.secrets);
  };
  const excuse = instead(words.fileNotSent(shown, sizeOf(size)));
  return { ...single(reader, caption), file: { name: basename(name), image: isImage(name), read: readSafely, excuse } };
}

async function workspaceOf({ services }: Reader, run: string): Promise<string> {
  return (await services.store.header(run))?.run.workspace ?? "";
}

export async function snapshotPart(reader: Reader, run: string, file: Snapshot, caption?: Rich): Promise<Part> {
  const whereabouts = [reader.words.findAt, " ", code(resolve(await workspaceOf(reader, run), file.name))];
  return filePart(reader, { ...file, read: () => reader.services.store.blob(run, file.hash), whereabouts }, caption);
}

export function textPart(reader: Reader, run: string | undefined, name: string, text: string): Part {
  const whereabouts = run !== undefined && [reader.words.findWith, " ", code(`cuegate show ${run} --json`)];
  return filePart(reader, { name, size: Buffer.byteLength(text), read: async () => Buffer.from(text), whereabouts });
}

export async function snapshotParts(reader: Reader, run: string, files: Snapshot[]): Promise<Part[]> {
  const texts = files.filter(({ name }) => isText(name));
  const size = texts.reduce((sum, file) => sum + file.size + Buffer.byteLength(headingOf(file)), 0);
  const isBundled = texts.length > MAX_SEPARATE_TEXTS && size <= reader.fileBytes;
  const separate = isBundled ? files.filter(({ name }) => !isText(name)) : files;
  const parts = await Promise.all(separate.slice(0, MAX_FILES).map((file) => snapshotPart(reader, run, file)));
  const folder = code(await workspaceOf(reader, run));
  if (isBundled) {
    const whereabouts = [reader.words.findAt, " ", folder];
    const source = { name: `${run}-files.md`, size, read: () => bundle(reader, run, texts), whereabouts };
    parts.unshift(filePart(reader, source, reader.words.files(texts.length)));
  }
  const left = separate.length - MAX_FILES;
  return left > 0 ? [...parts, single(reader, ["📎 ", reader.words.filesLeft(left), " ", folder])] : parts;
}

const headingOf = ({ name }: Snapshot): string => `\n\n===== ${name} =====\n\n`;

async function bundle({ services }: Reader, run: string, files: Snapshot[]): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  for (const file of files) {
    chunks.push(Buffer.from(headingOf(file)), (await services.store.blob(run, file.hash)) ?? new Uint8Array());
  }
  return Buffer.concat(chunks).subarray(2);
}

/** A snapshot as text: all of it, or at least enough to show that it is too long for messages. */
export async function readText({ services }: Reader, run: string, { hash }: Snapshot): Promise<string> {
  const bytes = await services.store.blob(run, hash);
  return redact(new TextDecoder().decode(bytes?.subarray(0, MAX_INLINE_LENGTH * 4)), services.config.secrets);
}

/** Markdown under a heading: in a few messages, or else its opening and then the whole as a file. */
export async function proseParts(
  reader: Reader,
  heading: Rich,
  { run, name, text = "", file }: { run?: string; name: string; text?: string; file?: Snapshot },
): Promise<Part[]> {
  const isStored = run !== undefined && file !== undefined;
  const markdown = isStored ? await readText(reader, run, file) : redact(text, reader.services.config.secrets);
  if (markdown.length <= MAX_INLINE_LENGTH) {
    const parts = several(reader, paragraphs(heading, parseMarkdown(markdown)));
    if (parts.length <= MAX_MESSAGES) return parts;
  }
  const preview = opening(reader, markdown, Math.min(PREVIEW_LENGTH, reader.room));
  return [
    ...several(reader, paragraphs(heading, preview, italic(`… ${reader.words.attachedWhole}`))),
    isStored ? await snapshotPart(reader, run, file) : textPart(reader, run, `${name}.md`, text),
  ];
}
