import { BLANK, fileWithoutSecrets, isTextFile, redact } from "../../../src/system/redact.js";

const withLf = (text: string): string => text.replaceAll("\r\n", "\n");

/** Replaces the one place where `old` stands. A model writes LF whatever the file has, so line endings do not count. */
export function replaceOnce(text: string, old: string, replacement: string, path: string): string {
  const wanted = withLf(old);
  const parts = withLf(text).split(wanted);
  if (wanted === "" || parts.length !== 2)
    throw new Error(`That text occurs ${parts.length - 1} times in ${path}; it must occur once.`);
  const start = skip(text, 0, parts[0]?.length ?? 0);
  const end = skip(text, start, wanted.length);
  // A file may mix its endings, so the nearest one decides.
  const next = text.indexOf("\n", start);
  const isCrlf = text[(next < 0 ? text.lastIndexOf("\n") : next) - 1] === "\r";
  return text.slice(0, start) + (isCrlf ? replacement.replace(/\r?\n/g, "\r\n") : replacement) + text.slice(end);
}

/** The place so many characters on, where CRLF counts as one. */
function skip(text: string, from: number, count: number): number {
  let at = from;
  for (let left = count; left > 0; left--) at += text.startsWith("\r\n", at) ? 2 : 1;
  return at;
}

/**
 * A model reads a file with its secrets blanked, and must not write the blanks over them. A line that it hands back as
 * it was shown gets its secret again. Any other blank is refused, as nothing says what it stands for.
 */
export function withSecretsOf(file: Buffer, written: string, secrets: readonly string[], path: string): string {
  if (!written.includes(BLANK)) return written;
  const text = isTextFile(file) ? file.toString() : "";
  if (redact(text, secrets) === text && fileWithoutSecrets(file, secrets)) return written;
  const originals = new Map<string, Set<string>>();
  for (const line of text.split("\n").map((one) => one.trim())) {
    const shown = redact(line, secrets);
    if (shown.includes(BLANK)) originals.set(shown, (originals.get(shown) ?? new Set<string>()).add(line));
  }
  const restore = (line: string): string => {
    const [original, other] = originals.get(line.trim()) ?? [];
    if (original !== undefined && other === undefined) return line.replace(line.trim(), () => original);
    throw new Error(
      `${BLANK} stands for a secret in ${path}, which would be lost, so nothing was written. Use edit_file on the text beside it, with no ${BLANK} in "old" or "new".`,
    );
  };
  return written
    .split("\n")
    .map((line) => (line.includes(BLANK) ? restore(line) : line))
    .join("\n");
}
