import type { Blob } from "../engine/store-port.js";
import { contentHash } from "../system/content-hash.js";
import { mapTexts } from "../system/json.js";
import { jsonBytes } from "../system/json-pieces.js";
import { LOST_SECRET } from "../system/lost-secret.js";
import { spellingsIn } from "../system/redact.js";
import { breaksIn, brokenSecrets, type LineBreak, unbroken, withBreaks } from "../system/wrapped-base64.js";
import { RecentTexts } from "./recent-texts.js";

/** A longer text is stored once with its run, however many rows and commits hold it. */
const MAX_INLINE_LENGTH = 65_536;
const EXCERPT_LENGTH = 300;
/** Begins a text that stands for another. It is a NUL, which JSON writes as an escape and ordinary text never has. */
const MARK = "\0";
const MARK_IN_JSON = '"\\u0000';
/** Begins a blob that holds a file's `SealedText`, and not its bytes. */
const SEALED_FILE = `${MARK}sealed${MARK}`;

/** What stands in a row for a long text. The text is the blob with this hash. */
interface LongText {
  hash: string;
  length: number;
  excerpt: string;
}

/** A text in which each secret is replaced by its fingerprint. One with a single piece merely began with the mark. */
type SealedText = (string | { secret: string; breaks?: LineBreak[] })[];

/** Gives a long text's bytes. Without one, a reader gets an excerpt that says how much is missing. */
export type ReadBlob = (hash: string) => Promise<Uint8Array | undefined>;

/** Has the values that pass the test added to the secrets. Another process may have known of more than this one does. */
export type FindSecrets = (isWanted: (value: string) => boolean) => void;

/**
 * Turns a run's data into the JSON of a row, and back. Everything above the store has whole values with their real
 * secrets, so no reader has anything to resolve; below it there is no secret, and no second copy of a long text.
 */
export class StoredJson {
  private readonly recent = new RecentTexts();

  constructor(
    readonly secrets: () => readonly string[],
    private readonly findSecrets?: FindSecrets,
  ) {}

  /** Long texts are added to `apart`, as blobs. Without that they stay in the row. */
  stringify(value: unknown, apart?: LongTexts): string {
    const secrets = this.secrets();
    const sealed = (text: string): string => seal(text, secrets);
    const stored = (text: string): string => {
      if (!apart || text.length <= MAX_INLINE_LENGTH) return sealed(text);
      const long = apart.add(text, secrets);
      if (isPlain(text, secrets)) this.recent.add(long.hash, text);
      return MARK + JSON.stringify(long);
    };
    // The names of fields are data too, in a payload or in a step's outputs.
    return JSON.stringify(mapTexts(value, stored, sealed));
  }

  /** A file's bytes as they are stored. An upload has to reach its run whole, so its secrets are sealed as a text's are. */
  sealFile(file: Uint8Array): Uint8Array {
    const bytes = bufferOf(file);
    const secrets = this.secrets().flatMap(asBytes);
    if (secrets.length === 0 && !isSealedFile(bytes)) return file;
    const text = bytes.toString("latin1");
    if (!holdsSecret(text, secrets) && !isSealedFile(bytes)) return file;
    return Buffer.from(SEALED_FILE + JSON.stringify(split(text, secrets)), "latin1");
  }

  unsealFile(stored: Uint8Array): Uint8Array {
    const bytes = bufferOf(stored);
    if (!isSealedFile(bytes)) return stored;
    const pieces = JSON.parse(bytes.toString("latin1", SEALED_FILE.length));
    return Buffer.from(this.join(pieces, asBytes), "latin1");
  }

  private join(pieces: SealedText, spell: (secret: string) => string[]): string {
    const byFingerprint = (): Map<string, string> =>
      new Map(this.secrets().flatMap((secret) => spell(secret).map((one) => [fingerprint(one), one] as const)));
    let known = byFingerprint();
    const unknown = pieces.flatMap((piece) =>
      typeof piece === "string" || known.has(piece.secret) ? [] : piece.secret,
    );
    if (unknown.length > 0) {
      this.findSecrets?.((value) => spell(value).some((one) => unknown.includes(fingerprint(one))));
      known = byFingerprint();
    }
    return pieces
      .map((piece) => {
        if (typeof piece === "string") return piece;
        const secret = known.get(piece.secret);
        return secret === undefined ? LOST_SECRET : withBreaks(secret, piece.breaks ?? []);
      })
      .join("");
  }

  async parse<T>(json: string, readBlob?: ReadBlob): Promise<T> {
    if (!json.includes(MARK_IN_JSON)) return JSON.parse(json);
    const root = { value: JSON.parse(json) };
    const parents: Record<string, unknown>[] = [root];
    for (const parent of parents) {
      if (Object.keys(parent).some(isMarked)) await this.restoreNames(parent);
      for (const [field, part] of Object.entries(parent)) {
        if (typeof part === "object" && part !== null) parents.push(part as Record<string, unknown>);
        else if (typeof part === "string" && isMarked(part)) parent[field] = await this.restore(part, readBlob);
      }
    }
    return root.value;
  }

  /** All fields are set anew, which keeps their order. */
  private async restoreNames(object: Record<string, unknown>): Promise<void> {
    const fields = Object.entries(object);
    for (const [name] of fields) delete object[name];
    for (const [name, value] of fields) {
      const field = { value, enumerable: true, writable: true, configurable: true };
      Object.defineProperty(object, await this.restore(name, undefined), field);
    }
  }

  private async restore(text: string, readBlob: ReadBlob | undefined): Promise<string> {
    if (!isMarked(text)) return text;
    const stored: LongText | SealedText = JSON.parse(text.slice(1));
    if (Array.isArray(stored)) return this.join(stored, (secret) => [secret]);
    if (!readBlob) return `[the first ${EXCERPT_LENGTH} of ${stored.length} characters]\n${stored.excerpt}…`;
    return this.restore(this.recent.get(stored.hash) ?? (await this.readLong(stored, readBlob)), undefined);
  }

  private async readLong({ hash, length }: LongText, readBlob: ReadBlob): Promise<string> {
    const bytes = await readBlob(hash);
    if (!bytes) throw new Error(`the store has lost a text of ${length} characters`);
    const sealed: string = this.recent.get(hash) ?? JSON.parse(bufferOf(bytes).toString());
    this.recent.add(hash, sealed);
    return sealed;
  }
}

/** The long texts of one commit. */
export class LongTexts {
  readonly blobs: Blob[] = [];
  private readonly known = new Map<string, LongText>();

  constructor(private readonly run: string) {}

  add(text: string, secrets: readonly string[]): LongText {
    let long = this.known.get(text);
    if (!long) {
      // As JSON, which keeps even half of a surrogate pair.
      const bytes = jsonBytes(seal(text, secrets));
      const [opening = ""] = split(text, secrets);
      const excerpt =
        typeof opening === "string" ? opening.slice(0, EXCERPT_LENGTH).replace(/[\ud800-\udbff]$/, "") : "";
      long = { hash: contentHash(bytes), length: text.length, excerpt };
      this.known.set(text, long);
      this.blobs.push({ run: this.run, hash: long.hash, bytes });
    }
    return long;
  }
}

const isMarked = (text: string): boolean => text.startsWith(MARK);
const bufferOf = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
const isSealedFile = (bytes: Buffer): boolean => bytes.toString("latin1", 0, SEALED_FILE.length) === SEALED_FILE;

const isPlain = (text: string, secrets: readonly string[]): boolean => !isMarked(text) && !holdsSecret(text, secrets);

function holdsSecret(text: string, secrets: readonly string[]): boolean {
  for (const secret of secrets) if (text.length >= secret.length && text.includes(secret)) return true;
  return brokenSecrets(text, secrets).length > 0;
}

function seal(text: string, secrets: readonly string[]): string {
  return isPlain(text, secrets) ? text : MARK + JSON.stringify(split(text, secrets));
}

/** In both encodings that files use, with a character for each byte. */
function asBytes(secret: string): string[] {
  return [Buffer.from(secret), Buffer.from(secret, "utf16le")].map((bytes) => bytes.toString("latin1"));
}

function split(text: string, secrets: readonly string[]): SealedText {
  let pieces: SealedText = [text];
  for (const secret of spellingsIn(text, secrets)) {
    pieces = pieces.flatMap((piece) => {
      if (typeof piece !== "string" || !piece.includes(secret)) return [piece];
      const stand = secrets.includes(secret)
        ? { secret: fingerprint(secret) }
        : { secret: fingerprint(unbroken(secret)), breaks: breaksIn(secret) };
      return piece.split(secret).flatMap((between, index) => (index === 0 ? [between] : [stand, between]));
    });
  }
  return pieces;
}

/** Short enough that it confirms no guess at a secret, and long enough to tell a home's few secrets apart. */
const fingerprint = (secret: string): string => contentHash(secret).slice(0, 8);
