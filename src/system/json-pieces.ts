import { mapTexts } from "./json.js";
import { loadCrypto } from "./lazy-packages.js";

/** Small enough for V8's young generation, where garbage is freed at once. */
const PIECE_LENGTH = 16_384;

/** The JSON of a value in pieces that join into it, so that a text of megabytes is never copied whole. */
export function* jsonPieces(value: unknown): Generator<string> {
  const long: string[] = [];
  let standIn: string | undefined;
  const setAside = (text: string): string => {
    if (text.length <= PIECE_LENGTH) return text;
    long.push(text);
    standIn ??= loadCrypto().randomUUID();
    return standIn;
  };
  const json = JSON.stringify(mapTexts(value, setAside, (name) => name));
  for (const [index, between] of (standIn ? json.split(standIn) : [json]).entries()) {
    yield between;
    const text = long[index] ?? "";
    // The halves of a character that is cut here are written as escapes, which JSON reads as that character.
    for (let at = 0; at < text.length; at += PIECE_LENGTH) {
      yield JSON.stringify(text.slice(at, at + PIECE_LENGTH)).slice(1, -1);
    }
  }
}

/** The same as bytes. It goes over the value twice, to hold nothing but the result. */
export function jsonBytes(value: unknown): Buffer {
  let size = 0;
  for (const piece of jsonPieces(value)) size += Buffer.byteLength(piece);
  const bytes = Buffer.alloc(size);
  let at = 0;
  for (const piece of jsonPieces(value)) at += bytes.write(piece, at);
  return bytes;
}
