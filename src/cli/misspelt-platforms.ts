import { readFileSync } from "node:fs";
import { PLATFORMS } from "../../adapters/platforms.js";
import type { Diagnostic } from "../definition/catalog-port.js";
import { openSource } from "../definition/document/source.js";
import { slipsBetween } from "../definition/suggest.js";

/** A word before an id as the platforms write theirs. A short one before a number, as in `stack:2`, is no address. */
const PLATFORM_IN_TEXT = /(?<![\w:/.@-])([a-z]{6,}(?=:-?\d)|[a-z]{4,}(?=:[CDGUW][A-Z\d]{8}))/g;

/** A host may bring a platform of any name, so a file cannot be refused for one. `telgram:101` still reaches nobody. */
export function misspeltPlatformsIn(file: string): Diagnostic[] {
  const source = openSource(readFileSync(file), file);
  for (const { index, 1: written = "" } of source.text.matchAll(PLATFORM_IN_TEXT)) {
    const meant = PLATFORMS.find(({ name }) => slipsBetween(written, name) === 1);
    if (meant) source.report("warning", index, `no platform is called "${written}"`, `did you mean "${meant.name}"?`);
  }
  // A line of the config may hold a token as well.
  return source.diagnostics.filter(({ severity }) => severity === "warning").map(({ excerpt, ...rest }) => rest);
}
