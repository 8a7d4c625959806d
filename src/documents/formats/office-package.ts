import { posix } from "node:path";
import { crc32 } from "node:zlib";
import type { Entry } from "yauzl";
import { damaged, inMebibytes, LIMITS, locked, tooLarge } from "../unreadable.js";

export type Attributes = Record<string, string | undefined>;

/** Tags come without their prefixes, which differ between the programs that write these files. */
export interface XmlListener {
  open?(tag: string, attributes: Attributes): void;
  text?(text: string): void;
  close?(tag: string): void;
}

export interface Relation {
  /** The last word of its type, such as `worksheet`. */
  type: string;
  /** A part's path in the package, or a link's address. */
  target: string;
}

/** A Word, Excel or PowerPoint file: a zip of XML parts. They are read as streams, as a sheet unpacks tenfold. */
export interface OfficePackage {
  hasPictures: boolean;
  read(part: string, listener: XmlListener): Promise<void>;
  /** What a part refers to, by id. The package's own are those of the part "". */
  relationsOf(part: string): Promise<Map<string, Relation>>;
}

/** `Fallback` repeats the content before it, `moveFrom` is text that was moved away, and `rPh` is a reading aid. */
const SKIPPED = new Set(["Fallback", "moveFrom", "rPh"]);

export async function openPackage(bytes: Buffer): Promise<OfficePackage> {
  const [{ fromBufferPromise }, { Parser }] = await Promise.all([import("yauzl"), import("htmlparser2")]);
  const zip = await fromBufferPromise(bytes);
  const entries = new Map<string, Entry>();
  for await (const entry of zip.eachEntry()) entries.set(entry.fileName.toLowerCase(), entry);
  const has = (part: string): boolean => entries.has(part.toLowerCase());
  let unpacked = 0;

  async function read(part: string, listener: XmlListener): Promise<void> {
    const entry = entries.get(part.toLowerCase());
    if (!entry) throw damaged(`its part ${part} is missing`);
    if (entry.isEncrypted()) throw locked();
    // yauzl fails a stream that outgrows the size that its entry states, so that size can be trusted.
    unpacked += entry.uncompressedSize;
    if (unpacked > LIMITS.unpackedBytes) {
      throw tooLarge(`unpacks to more than the limit of ${inMebibytes(LIMITS.unpackedBytes)}`);
    }
    let skipDepth = 0;
    const parser = new Parser(
      {
        onopentag(name, attributes) {
          const tag = withoutPrefix(name);
          if (skipDepth > 0 || SKIPPED.has(tag)) skipDepth++;
          else listener.open?.(tag, attributes);
        },
        ontext(text) {
          if (skipDepth === 0) listener.text?.(text);
        },
        onclosetag(name) {
          if (skipDepth > 0) skipDepth--;
          else listener.close?.(withoutPrefix(name));
        },
      },
      { xmlMode: true },
    );
    const decoder = new TextDecoder("utf-8", { fatal: true });
    let checksum = 0;
    for await (const chunk of await zip.openReadStreamPromise(entry)) {
      checksum = crc32(chunk, checksum);
      parser.write(decoder.decode(chunk, { stream: true }));
    }
    if (checksum !== entry.crc32) throw damaged(`its part ${part} fails its checksum`);
    parser.end();
  }

  async function relationsOf(part: string): Promise<Map<string, Relation>> {
    const folder = posix.dirname(part);
    const list = posix.join(folder, "_rels", `${posix.basename(part)}.rels`);
    const relations = new Map<string, Relation>();
    if (!has(list)) return relations;
    await read(list, {
      open(_tag, { Id, Type = "", Target = "", TargetMode }) {
        const target = TargetMode === "External" ? Target : posix.resolve("/", folder, Target).slice(1);
        if (Id) relations.set(Id, { type: posix.basename(Type), target });
      },
    });
    return relations;
  }

  return { hasPictures: [...entries.keys()].some((part) => part.includes("/media/")), read, relationsOf };
}

export function targetsOf(relations: Map<string, Relation>, wanted: string): string[] {
  return [...relations.values()].filter(({ type }) => type === wanted).map(({ target }) => target);
}

/** An attribute that has a prefix, such as `val` for `w:val`. */
export function prefixed(attributes: Attributes, name: string): string | undefined {
  return Object.entries(attributes).find(([key]) => key.endsWith(`:${name}`))?.[1];
}

const withoutPrefix = (name: string): string => name.slice(name.indexOf(":") + 1);
