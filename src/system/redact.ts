import { isUtf8 } from "node:buffer";
import { mapTexts } from "./json.js";
import { CUT_MARK, clip, clipStart } from "./shorten.js";
import { brokenSecrets } from "./wrapped-base64.js";

export const BLANK = "[redacted]";
/** A shorter piece gives little away, and could be an ordinary word. */
const SHORTEST_PIECE = 6;

export function redact(text: string, secrets: readonly string[]): string {
  const isCut = text.includes(CUT_MARK);
  return spellingsIn(text, secrets).reduce((clean, secret) => {
    const withoutWhole = clean.replaceAll(secret, BLANK);
    return isCut ? withoutPieces(withoutWhole, secret) : withoutWhole;
  }, text);
}

/** What to look for in this text: the secrets, and each as the text breaks it across lines. */
export function spellingsIn(text: string, secrets: readonly string[]): readonly string[] {
  const broken = brokenSecrets(text, secrets);
  return broken.length === 0 ? secrets : longestFirst([...secrets, ...broken]);
}

/** So that a secret which holds another is blanked whole. */
export function longestFirst(secrets: string[]): string[] {
  return [...new Set(secrets)].sort((one, other) => other.length - one.length);
}

/** The start of a text that may hold a secret. It is blanked first, as a piece of a secret is hard to recognise. */
export const blankedStart = (text: string, secrets: readonly string[], length: number): string =>
  clip(redact(text, secrets), length);

/** The same for its end, where a program gives its verdict. */
export const blankedEnd = (text: string, secrets: readonly string[], length: number): string =>
  clipStart(redact(text, secrets), length);

/** Text is often cut by code that knows no secrets. That leaves a secret's start before the mark, or its end after it. */
function withoutPieces(text: string, secret: string): string {
  // A secret may be an address, and `https://…` says nothing of it.
  const scheme = /^\w+:\/\//.exec(secret)?.[0] ?? "";
  const [head, tail] = [secret.slice(0, scheme.length + SHORTEST_PIECE), secret.slice(-SHORTEST_PIECE)];
  if (!text.includes(head) && !text.includes(tail)) return text;
  const parts = text.split(CUT_MARK);
  const blanked = parts.map((part, index) => {
    const start =
      index > 0 && part.includes(tail) ? pieceLength(secret, (length) => part.startsWith(secret.slice(-length))) : 0;
    const end =
      index < parts.length - 1 && part.includes(head)
        ? pieceLength(secret, (length) => part.endsWith(secret.slice(0, length)))
        : 0;
    return (start > 0 ? BLANK : "") + part.slice(start, part.length - end) + (end > 0 ? BLANK : "");
  });
  return blanked.join(CUT_MARK);
}

function pieceLength(secret: string, isThere: (length: number) => boolean): number {
  for (let length = secret.length - 1; length >= SHORTEST_PIECE; length--) if (isThere(length)) return length;
  return 0;
}

/** A PDF can be all ASCII, and still breaks when its offsets move. */
export function isTextFile(bytes: Uint8Array): boolean {
  return isUtf8(bytes) && !bytes.includes(0) && Buffer.from(bytes.subarray(0, 5)).toString() !== "%PDF-";
}

/** A file as it may leave. Only text is rewritten: any other file goes whole, or is withheld, which gives undefined. */
export function fileWithoutSecrets(bytes: Uint8Array, secrets: readonly string[]): Buffer | undefined {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (secrets.length === 0) return buffer;
  if (!isTextFile(buffer)) {
    const isThere = (secret: string): boolean => buffer.includes(secret) || buffer.includes(secret, 0, "utf16le");
    return secrets.some(isThere) ? undefined : buffer;
  }
  const text = buffer.toString();
  const found = spellingsIn(text, secrets).filter((secret) => text.includes(secret));
  return found.length === 0 ? buffer : Buffer.from(redact(text, found));
}

/** Plain data with each secret blanked in every text. */
export function withoutSecrets<T>(value: T, secrets: readonly string[]): T {
  return secrets.length === 0 ? value : (mapTexts(value, (text) => redact(text, secrets)) as T);
}
