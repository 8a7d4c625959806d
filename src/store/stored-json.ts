import type { Blob } from "../engine/store-port.js";
import { contentHash } from "../system/content-hash.js";
import { LOST_SECRET } from "../system/lost-secret.js";

/** A longer text is stored once with its run, however many rows and commits hold it. */
const MAX_INLINE_LENGTH = 65_536;
const EXCERPT_LENGTH = 300;
/** Begins a text that stands for another. It is a NUL, which JSON writes as an escape and ordinary text never has. */
const MARK = "\0";
const MARK_IN_JSON = '"\\u0000';

/** What stands in a row for a long text. The text is the blob with this hash. */
interface LongText {
  hash: string;
  length: number;
  excerpt: string;
}

/** A text in which each secret is replaced by its fingerprint. One with a single piece merely began with the mark. */
type SealedText = (string | { secret: string })[];

/** Gives a long text's bytes. Without one, a reader gets an excerpt that says how much is missing. */
export type ReadBlob = (hash: string) => Promise<Uint8Array | undefined>;

/**
 * Turns a run's data into the JSON of a row, and back. Everything above the store has whole values with their real
 * secrets, so no reader has anything to resolve; below it there is no secret, and no second copy of a long text.
 */
export class StoredJson {
  constructor(private readonly secrets: () => readonly string[]) {}

  /** Long texts are added to `apart`, as blobs. Without that they stay in the row. */
  stringify(value: unknown, apart?: LongTexts): string {
    const secrets = this.secrets();
    return JSON.stringify(value, (_, part) => {
      if (typeof part !== "string") return part;
      if (!apart || part.length <= MAX_INLINE_LENGTH) return seal(part, secrets);
      return MARK + JSON.stringify(apart.add(part, secrets));
    });
  }

  async parse<T>(json: string, readBlob?: ReadBlob): Promise<T> {
    if (!json.includes(MARK_IN_JSON)) return JSON.parse(json);
    const root = { value: JSON.parse(json) };
    const parents: Record<string, unknown>[] = [root];
    for (const parent of parents) {
      for (const [field, part] of Object.entries(parent)) {
        if (typeof part === "object" && part !== null) parents.push(part as Record<string, unknown>);
        else if (typeof part === "string" && part.startsWith(MARK)) parent[field] = await this.restore(part, readBlob);
      }
    }
    return root.value;
  }

  private async restore(text: string, readBlob: ReadBlob | undefined): Promise<string> {
    if (!text.startsWith(MARK)) return text;
    const stored: LongText | SealedText = JSON.parse(text.slice(1));
    if (Array.isArray(stored)) {
      const known = new Map(this.secrets().map((secret) => [fingerprint(secret), secret]));
      return stored
        .map((piece) => (typeof piece === "string" ? piece : (known.get(piece.secret) ?? LOST_SECRET)))
        .join("");
    }
    if (!readBlob) return `[the first ${EXCERPT_LENGTH} of ${stored.length} characters]\n${stored.excerpt}…`;
    const bytes = await readBlob(stored.hash);
    if (!bytes) throw new Error(`the store has lost a text of ${stored.length} characters`);
    return this.restore(JSON.parse(new TextDecoder().decode(bytes)), undefined);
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
      const bytes = Buffer.from(JSON.stringify(seal(text, secrets)));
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

function seal(text: string, secrets: readonly string[]): string {
  const isPlain = !text.startsWith(MARK) && !secrets.some((secret) => text.includes(secret));
  return isPlain ? text : MARK + JSON.stringify(split(text, secrets));
}

function split(text: string, secrets: readonly string[]): SealedText {
  let pieces: SealedText = [text];
  for (const secret of secrets) {
    pieces = pieces.flatMap((piece) => {
      if (typeof piece !== "string" || !piece.includes(secret)) return [piece];
      const stand = { secret: fingerprint(secret) };
      return piece.split(secret).flatMap((between, index) => (index === 0 ? [between] : [stand, between]));
    });
  }
  return pieces;
}

/** Short enough that it confirms no guess at a secret, and long enough to tell a home's few secrets apart. */
const fingerprint = (secret: string): string => contentHash(secret).slice(0, 8);
