import type { Diagnostic } from "../catalog-port.js";
import { Place } from "./place.js";
import { Source } from "./source.js";

/** The text of a file that a field names. Its problems are those of that field, and say their own line. */
export function includedAt(field: Place, text: string): Place {
  const tree = { kind: "scalar", start: 0, end: text.length, value: text, text } as const;
  return new Place(new IncludedSource(field, text), tree, field.name);
}

class IncludedSource extends Source {
  constructor(
    private readonly field: Place,
    text: string,
  ) {
    super(field.source.file, text);
  }

  override report(severity: Diagnostic["severity"], offset: number, message: string, hint?: string): void {
    const { line, column } = this.locate(offset);
    this.field[severity === "error" ? "error" : "warn"](`${this.field.text}:${line}:${column}: ${message}`, hint);
  }
}
