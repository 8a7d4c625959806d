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
