import { readFileSync } from "node:fs";
import type { Diagnostic } from "../definition/catalog-port.js";
import { openSource } from "../definition/document/source.js";
import type { Move } from "../engine/moved-conversations.js";
import { literalPattern } from "../system/literal-pattern.js";

/** A condition may leave the platform out. An id that is shorter than this could be any number. */
const MIN_BARE_ID_LENGTH = 6;

/** A warning at each place where a file names a conversation by an address that it no longer has. */
export function oldAddressesIn(file: string, moves: Move[]): Diagnostic[] {
  if (moves.length === 0) return [];
  const source = openSource(readFileSync(file), file);
  for (const { from, to } of moves) {
    const platform = from.slice(0, from.indexOf(":") + 1);
    const id = from.slice(platform.length);
    const pattern = `(?<![\\w:-])(${literalPattern(platform)})${id.length < MIN_BARE_ID_LENGTH ? "" : "?"}${literalPattern(id)}(?!\\w)`;
    for (const { index } of source.text.matchAll(new RegExp(pattern, "g"))) {
      source.report("warning", index, `the group ${from} has a new id`, `write ${to}`);
    }
  }
  return source.diagnostics.filter(({ severity }) => severity === "warning");
}
