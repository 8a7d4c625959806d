import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";
import type { main } from "./main.js";

/**
 * Loads the built command. Compiling it would take most of a short command's time, so the build keeps V8's compiled
 * form beside it. Another version of Node ignores that, and compiles as usual.
 */
export function loadBundle(folder: string, cachedData?: Buffer): { script: Script; main: typeof main } {
  const filename = join(folder, "command.cjs");
  // The build writes only ASCII, which this decodes fastest.
  const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
  return { script, main: script.runInThisContext()(createRequire(filename), filename).main };
}
