import { reasonOfFailure } from "./fetch.js";

/** Stops once it has more than `limit`. */
export async function bytesOf({ body }: Response, limit: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of body ?? []) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > limit) break;
    }
  } catch (error) {
    throw new Error(`The answer broke off: ${reasonOfFailure(error)}.`);
  }
  return Buffer.concat(chunks);
}

export function charsetOf({ headers }: Response): string | undefined {
  return /charset="?([\w-]+)/i.exec(headers.get("content-type") ?? "")?.[1];
}

/** Throws for an unknown charset, and with `fatal` for bytes that are not in it. */
export function decodeText(bytes: Uint8Array, charset = "utf-8", { fatal = true } = {}): string {
  const decoder = new TextDecoder(charset, { fatal });
  // Given all at once, some versions of Node read Windows-1252 as Latin-1, and make control characters of € and “ ”.
  return decoder.decode(bytes, { stream: true }) + decoder.decode();
}
