import type { Gate } from "../core/wait.js";

/** What the operator must know of a gate's files before deciding. Chat has its own words, in each language. */
export function gateWarnings({ missing, foreign = [], changed = [] }: Gate): string[] {
  return [
    changed.length > 0 && `Changed since the last round showed it: ${changed.join(", ")}`,
    foreign.length > 0 && `Not written by this run: ${foreign.join(", ")}`,
    missing !== undefined && `No file matches ${missing}.`,
  ].filter((warning) => warning !== false);
}
