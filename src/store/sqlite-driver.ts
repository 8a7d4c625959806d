import { createRequire } from "node:module";
import type BetterSqlite from "better-sqlite3";
import { npmCommand } from "../system/package-root.js";

export type Connection = BetterSqlite.Database;

// Locks are taken synchronously, so the driver cannot wait for `import()`. Each is a plain `require` of a plain name,
// which is what lets `check:imports` and `check:unused` see it.
const require = createRequire(import.meta.url);

const IS_NODE_20 = Number.parseInt(process.versions.node, 10) < 22;

/** Node was changed after Cuegate was installed, or the driver's install script was not run. */
const NO_BINARY_FOR_THIS_NODE = /NODE_MODULE_VERSION|did not self-register|Could not locate the bindings/;
/** npm drops an optional package in silence when its install script fails. */
const NOT_INSTALLED = /Cannot find module/;

/** Opens a SQLite file. The driver is loaded on first use, so a host that only inspects the plugin does not pay for it. */
export function connect(file: string, options: BetterSqlite.Options = {}): Connection {
  try {
    const Driver = loadDriver();
    return new Driver(file, options);
  } catch (error) {
    const fix = error instanceof Error ? fixFor(error.message) : undefined;
    if (!fix) throw error;
    const problem = `Cuegate's SQLite driver has no binary for Node ${process.versions.node}`;
    throw new Error(`${problem}. The store is unharmed. ${fix}`, { cause: error });
  }
}

/**
 * Version 13 ships its binaries, so it works where a host installs without scripts. It crashes Node 20, which gets
 * 12.9.0: the last release with a Node 20 binary to download. Both are optional, so that neither can fail an install.
 */
function loadDriver(): typeof BetterSqlite {
  if (IS_NODE_20) return require("better-sqlite3");
  try {
    return require("better-sqlite3-napi");
  } catch {
    // npm leaves it out under Node 20, and can drop it where there is no Python. Version 12 has binaries up to Node 25.
    return require("better-sqlite3");
  }
}

function fixFor(message: string): string | undefined {
  if (NO_BINARY_FOR_THIS_NODE.test(message))
    return IS_NODE_20 ? `Run ${npmCommand("rebuild better-sqlite3")}.` : "Install Cuegate again with this Node.";
  if (!NOT_INSTALLED.test(message)) return undefined;
  if (!IS_NODE_20) return "Install Cuegate again with this Node, and without --omit=optional.";
  return (
    "On Node 20 it is downloaded from GitHub, or else compiled, which needs Python 3, make and a C++ compiler. " +
    "Install those, or Node 22.13 or newer, which needs none. Then install Cuegate again, without --omit=optional."
  );
}

export function sqliteCode(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}
