import { widthOf } from "../system/text-width.js";
import type { Diagnostic } from "./catalog-port.js";

const EXCERPT_WIDTH = 120;

/** Each problem with its place, its source line and its likely fix. */
export function formatDiagnostics(diagnostics: readonly Diagnostic[]): string {
  return diagnostics.map(formatOne).join("\n");
}

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === "error");
}

/** Why one file cannot use another: the first fault in that other. */
export function unusable(what: string, diagnostics: readonly Diagnostic[]): { problem: string } {
  const fault = diagnostics.find(({ severity }) => severity === "error") ?? diagnostics[0];
  return { problem: `${what} does not load: ${fault?.file}:${fault?.line}:${fault?.column} ${fault?.message}` };
}

function formatOne({ severity, file, line, column, message, hint, excerpt }: Diagnostic): string {
  const heading = printable(`${file}:${line}:${column}  ${severity === "warning" ? "warning: " : ""}${message}`);
  const fix = printable(hint ?? "");
  if (!excerpt?.trim()) return fix ? `${heading}\n  ${fix}` : heading;
  const from = column > EXCERPT_WIDTH - 20 ? column - EXCERPT_WIDTH / 2 : 0;
  const lead = from > 0 ? "…" : "";
  const shown = lead + excerpt.slice(from, from + EXCERPT_WIDTH) + (excerpt.length > from + EXCERPT_WIDTH ? "…" : "");
  const indent = widthOf(lead + excerpt.slice(from, column - 1));
  const caret = `  ${" ".repeat(String(line).length)} | ${" ".repeat(indent)}^ ${fix}`;
  return `${heading}\n  ${line} | ${printable(shown)}\n${caret.trimEnd()}`;
}

/** A file's control characters must not reach the terminal. */
function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, " ");
}
