import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Script } from "node:vm";

/** Runs a command line, and gives its exit code. */
type Main = (argv: string[], beforeFlagsChange?: () => void) => Promise<number>;

/** Loads a built command. V8 ignores compiled code that is for another version of Node, and compiles as usual. */
export function loadBundle(stem: string, cachedData?: Buffer): { script: Script; main: Main } {
  const filename = `${stem}.cjs`;
  // The build writes only ASCII, which this decodes fastest.
  const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
  return { script, main: script.runInThisContext()(createRequire(filename), filename).main };
}
