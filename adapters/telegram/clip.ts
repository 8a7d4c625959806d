/** One line of at most `length` UTF-16 units, with no character cut in half. */
export function clip(text: string, length: number): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length <= length ? line : `${line.slice(0, length - 1).replace(/\p{Cs}$/u, "")}…`;
}
