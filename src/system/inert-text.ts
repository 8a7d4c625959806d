/** A terminal obeys control characters and overrides of direction, which could rewrite what an approver reads. */
export function inert(text: string): string {
  return text.replaceAll("\r", "").replace(/[^\P{Cc}\n\t]|[\p{Cs}\u202d\u202e]/gu, "\ufffd");
}
