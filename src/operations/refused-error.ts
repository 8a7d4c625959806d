import { formatDiagnostics } from "../definition/diagnostics.js";
import type { Refusal } from "../engine/command.js";

/** A refusal, where there is no value to carry it. `refusal.refused` is a code to branch on. */
export class RefusedError extends Error {
  constructor(readonly refusal: Refusal) {
    super([refusal.message, formatDiagnostics(refusal.diagnostics ?? [])].join("\n").trim());
  }
}
