import { readFileSync, writeFileSync } from "node:fs";

/** A file in the home that spares the next command some parsing. Deleting it loses nothing. */
export class HomeIndex<Content> {
  constructor(
    private readonly file: string,
    /** Tells one installation from another, which may read the same text differently. */
    private readonly reader: string,
  ) {}

  read(): Content | undefined {
    try {
      const { reader, content } = JSON.parse(readFileSync(this.file, "utf8"));
      return reader === this.reader ? content : undefined;
    } catch {
      // It is not there yet, or another process is halfway through writing it.
      return undefined;
    }
  }

  write(content: Content): void {
    try {
      writeFileSync(this.file, JSON.stringify({ reader: this.reader, content }), { mode: 0o600 });
    } catch {
      // In a home that cannot be written, the next command parses the files again.
    }
  }
}
