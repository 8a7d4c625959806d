import { inMebibytes, LIMITS, tooLarge } from "./unreadable.js";

/** Collects a document's text, up to the limit. */
export class Output {
  /** What could not be read, as it follows the file's name in a sentence. */
  gap?: string;
  /** Its pages take memory only once they are written. A million short strings would take several times as much. */
  private readonly buffer = Buffer.allocUnsafeSlow(LIMITS.bytes);
  private length = 0;

  /** In bytes. */
  get size(): number {
    return this.length;
  }

  get isEmpty(): boolean {
    return this.length === 0;
  }

  line(text: string): void {
    if (this.length + Buffer.byteLength(text) >= this.buffer.length) {
      throw tooLarge(`holds more text than the limit of ${inMebibytes(LIMITS.bytes)}`);
    }
    this.length += this.buffer.write(`${text}\n`, this.length);
  }

  /** Opens a page, sheet or slide. */
  section(title: string): void {
    this.line(`${this.isEmpty ? "" : "\n"}[${title}]`);
  }

  bytes(): Buffer {
    return this.buffer.subarray(0, this.length);
  }
}
