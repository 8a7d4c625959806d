import { startOf } from "../system/shorten.js";

/** Hosts cut or refuse a tool result of much more than this. */
const PAGE_LENGTH = 16_000;

/** A part of a long text, and where the next part starts. */
export function pageOf(whole: string, offset: number): { text: string; nextOffset?: number } {
  const text = startOf(whole.slice(offset), PAGE_LENGTH);
  const end = offset + text.length;
  return { text, nextOffset: end < whole.length ? end : undefined };
}
