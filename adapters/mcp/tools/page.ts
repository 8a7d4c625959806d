import type { Services } from "../../../src/app/services-port.js";
import { withoutSecrets } from "../../../src/system/redact.js";

/** Hosts cut or refuse a tool result of much more than this. */
const PAGE_LENGTH = 16_000;

/** A part of a long text, and where the next part starts. */
export function pageOf({ config }: Services, source: string, offset: number): { text: string; nextOffset?: number } {
  // First, because a secret that is cut in two would no longer be found.
  const whole = withoutSecrets(source, config.secrets);
  const text = cut(whole.slice(offset), PAGE_LENGTH);
  const end = offset + text.length;
  return { text, nextOffset: end < whole.length ? end : undefined };
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${cut(text, length)}…` : text;
}

function cut(text: string, length: number): string {
  return text.slice(0, length).replace(/\p{Cs}$/u, "");
}
