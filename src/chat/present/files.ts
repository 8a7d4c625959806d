import { basename, resolve } from "node:path";
import type { Snapshot } from "../../core/state.js";
import { code, oneLine, paragraphs, type Rich } from "../markdown/span.js";
import { sizeOf } from "../words/words.js";
import type { FileContent } from "./public-data.js";
import { oneMessage, type Part, type Target } from "./rendered-message.js";

/** Files that are sent for one notice. The rest are counted. */
const MAX_FILES = 10;
/** More text files than this go as one document, since each message takes its turn in the chat's queue. */
const MAX_SEPARATE_TEXTS = 3;
const NAME_LENGTH = 120;

export const isImage = (name: string): boolean => /\.(png|jpe?g|gif|webp)$/i.test(name);
const mayBundle = ({ name, withheld }: Snapshot): boolean => !withheld && /\.(md|markdown|txt)$/i.test(name);

interface Upload {
  name: string;
  size: number;
  read(): Promise<FileContent>;
  /** Where else it can be had. */
  location: Rich;
}

function filePart(target: Target, { name, size, read, location }: Upload, caption?: Rich): Part {
  const { words, maxFileBytes } = target;
  const shown = oneLine(name, NAME_LENGTH);
  const instead = (why: string): Part => oneMessage(target, paragraphs(caption, ["📎 ", why, " ", location]));
  if (size > maxFileBytes) return instead(words.fileTooLarge(shown, sizeOf(size), sizeOf(maxFileBytes)));
  // Platforms refuse an empty upload.
  if (size === 0) return oneMessage(target, paragraphs(caption, `📎 ${shown} (${sizeOf(0)})`));
  const fallback = (reason: string): Part =>
    instead(reason === "withheld" ? words.fileWithheld(shown) : words.fileNotSent(shown, sizeOf(size)));
  return { ...oneMessage(target, caption), file: { name: basename(name), image: isImage(name), size, read, fallback } };
}

async function workspaceOf({ services }: Target, run: string): Promise<string> {
  return (await services.store.header(run))?.run.workspace ?? "";
}

export async function snapshotPart(target: Target, run: string, file: Snapshot, caption?: Rich): Promise<Part> {
  const { words, data } = target;
  const location = [words.findAt, " ", code(resolve(await workspaceOf(target, run), file.name))];
  if (!file.withheld) return filePart(target, { ...file, read: () => data.file(run, file), location }, caption);
  const note = ["📎 ", words.fileWithheld(oneLine(file.name, NAME_LENGTH)), " ", location];
  return oneMessage(target, paragraphs(caption, note));
}

export function textPart(target: Target, run: string | undefined, name: string, text: string): Part {
  const location = run !== undefined && [target.words.findWith, " ", code(`cuegate show ${run} --json`)];
  const read = async (): Promise<FileContent> => ({ status: "ready", bytes: Buffer.from(text) });
  return filePart(target, { name, size: Buffer.byteLength(text), read, location });
}

export async function snapshotParts(target: Target, run: string, files: Snapshot[]): Promise<Part[]> {
  const { words } = target;
  const texts = files.filter(mayBundle);
  const size = texts.reduce((sum, file) => sum + file.size + Buffer.byteLength(headingOf(file)), 0);
  const isBundled = texts.length > MAX_SEPARATE_TEXTS && size <= target.maxFileBytes;
  const separate = isBundled ? files.filter((file) => !mayBundle(file)) : files;
  const parts = await Promise.all(separate.slice(0, MAX_FILES).map((file) => snapshotPart(target, run, file)));
  const folder = code(await workspaceOf(target, run));
  if (isBundled) {
    const location = [words.findAt, " ", folder];
    const upload = { name: `${run}-files.md`, size, read: () => bundle(target, run, texts), location };
    parts.unshift(filePart(target, upload, words.files(texts.length)));
  }
  const left = separate.length - MAX_FILES;
  return left > 0 ? [...parts, oneMessage(target, ["📎 ", words.filesLeft(left), " ", folder])] : parts;
}

const headingOf = ({ name }: Snapshot): string => `\n\n===== ${name} =====\n\n`;

async function bundle({ data, words }: Target, run: string, files: Snapshot[]): Promise<FileContent> {
  const chunks: Uint8Array[] = [];
  for (const file of files) {
    const content = await data.file(run, file);
    const why =
      content.status === "withheld" ? words.fileWithheld(file.name) : words.fileNotSent(file.name, sizeOf(file.size));
    chunks.push(Buffer.from(headingOf(file)), content.status === "ready" ? content.bytes : Buffer.from(why));
  }
  // The first heading needs no blank lines above it.
  return { status: "ready", bytes: Buffer.concat(chunks).subarray(2) };
}

/** Where pictures are recompressed, a GIF would lose its frames and a PNG its sharp text, so their own bytes go too. */
export function withOriginals({ recompressedBytes }: Target, parts: Part[]): Part[] {
  if (recompressedBytes === undefined) return parts;
  return parts.flatMap((part) => {
    const { file } = part;
    if (!file?.image || /\.jpe?g$/i.test(file.name)) return [part];
    const original = { ...file, image: false };
    if (/\.gif$/i.test(file.name) || file.size > recompressedBytes) return [{ ...part, file: original }];
    return [part, { text: "", plain: "", file: original }];
  });
}
