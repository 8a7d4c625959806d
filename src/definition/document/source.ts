import type { Diagnostic } from "../catalog-port.js";
import { Unreadable } from "./tree.js";

export const MAX_FILE_BYTES = 1024 * 1024;
const MAX_DIAGNOSTICS = 200;
const LONGEST_EXCERPT = 2000;

/** A file's text, and the problems found in it so far. */
export class Source {
  private readonly found = new Map<string, Diagnostic>();
  private lineStarts?: number[];
  errorCount = 0;

  constructor(
    readonly file: string,
    readonly text: string,
  ) {}

  /** In the order of the file. */
  get diagnostics(): Diagnostic[] {
    return [...this.found.values()].sort((a, b) => a.line - b.line || a.column - b.column);
  }

  report(severity: Diagnostic["severity"], offset: number, message: string, hint?: string): void {
    if (severity === "error") this.errorCount += 1;
    // Warnings get half of the room, so that they can never crowd out the first error.
    if (this.found.size >= (severity === "error" ? MAX_DIAGNOSTICS : MAX_DIAGNOSTICS / 2)) return;
    const { line, column, excerpt } = this.locate(offset);
    const diagnostic: Diagnostic = { severity, file: this.file, line, column, message };
    if (hint) diagnostic.hint = hint;
    if (excerpt && excerpt.length <= LONGEST_EXCERPT) diagnostic.excerpt = excerpt;
    this.found.set(`${offset} ${message}`, diagnostic);
  }

  locate(offset: number): { line: number; column: number; excerpt: string } {
    this.lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)];
    const index = this.lineStarts.findLastIndex((start) => start <= offset);
    const start = this.lineStarts[index] ?? 0;
    const end = (this.lineStarts[index + 1] ?? this.text.length + 1) - 1;
    return { line: index + 1, column: offset - start + 1, excerpt: this.text.slice(start, end) };
  }

  /** Runs a parser, and turns its refusal into diagnostics. */
  attempt<T>(parse: () => T): T | undefined {
    try {
      return parse();
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      for (const fault of error.faults) {
        const { offset, message, hint } = this.pastedIn(fault.offset) ?? fault;
        this.report("error", offset, message, hint);
      }
      return undefined;
    }
  }

  /** What a chat or a web page leaves in copied text. The parser's words for it would point at a line that looks right. */
  private pastedIn(offset: number): Unreadable["faults"][number] | undefined {
    const { column, excerpt } = this.locate(offset);
    const space = excerpt.search(/[\u00a0\u202f\u3000]/);
    if (/^\s*```/.test(this.text))
      return { offset: 0, message: "the file is inside a code fence", hint: "remove the ``` lines" };
    if (space < 0 || !/^[\s\w"-]*:?$/.test(excerpt.slice(0, space))) return undefined;
    return {
      offset: offset - column + 1 + space,
      message: "this is a no-break space",
      hint: "type an ordinary space in its place",
    };
  }
}

/** Decodes a file. One that is refused has no text and one diagnostic. */
export function openSource(content: string | Uint8Array, file: string): Source {
  if (Buffer.byteLength(content) > MAX_FILE_BYTES) return tooLargeSource(file);
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(Buffer.from(content));
    if (!text.includes("\0")) return new Source(file, text.replace(/\r\n?/g, "\n"));
  } catch {
    // Reported below, like UTF-16, whose NUL bytes are valid UTF-8.
  }
  return refusedSource(file, "the file is not UTF-8 text", "save it with the UTF-8 encoding");
}

export function tooLargeSource(file: string): Source {
  return refusedSource(file, "the file is over the limit of 1 MiB");
}

export function refusedSource(file: string, message: string, hint?: string): Source {
  const source = new Source(file, "");
  source.report("error", 0, message, hint);
  return source;
}
