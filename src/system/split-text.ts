/** Cuts text into parts of at most `limit` UTF-16 units that join back into it, between lines or words where it can. */
export function splitText(text: string, limit: number): string[] {
  const parts: string[] = [];
  let from = 0;
  while (text.length - from > limit) {
    const part = text.slice(from, from + limit);
    const ends = [part.lastIndexOf("\n") + 1, part.lastIndexOf(" ") + 1];
    const endsInHalfCharacter = /[\ud800-\udbff]/.test(part.slice(-1));
    const length = ends.find((end) => end > limit / 2) ?? (endsInHalfCharacter ? limit - 1 : limit);
    parts.push(part.slice(0, length));
    from += length;
  }
  return [...parts, text.slice(from)];
}
