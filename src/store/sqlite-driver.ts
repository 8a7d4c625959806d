import { createRequire } from "node:module";
import { resolve } from "node:path";
import type BetterSqlite from "better-sqlite3";

export type Connection = BetterSqlite.Database;

// Locks are taken synchronously, so the driver cannot wait for `import()`. Each is a plain `require` of a plain name,
// which is what lets `check:imports` and `check:unused` see it.
const require = createRequire(import.meta.url);

/** Node was changed after Cuegate was installed. */
const NOT_FOR_THIS_NODE = /NODE_MODULE_VERSION|did not self-register|Could not locate the bindings|Cannot find module/;

/** Opens a SQLite file. The driver is loaded on first use, so a host that only inspects the plugin does not pay for it. */
export function connect(file: string, options: BetterSqlite.Options): Connection {
  try {
    const Driver = loadDriver();
    return new Driver(file, options);
  } catch (error) {
    if (!(error instanceof Error) || !NOT_FOR_THIS_NODE.test(error.message)) throw error;
    const problem = `Cuegate was installed with another version of Node than ${process.version}, and its SQLite driver does not load`;
    throw new Error(`${problem}. The store is unharmed. ${howToRebuild()}`, { cause: error });
  }
}

/** Version 13 ships its binaries, so it works where a host installs without scripts. It crashes Node 20, which gets 12. */
function loadDriver(): typeof BetterSqlite {
  if (Number.parseInt(process.versions.node, 10) < 22) return require("better-sqlite3");
  try {
    return require("better-sqlite3-napi");
  } catch {
    // npm leaves it out under Node 20. After an upgrade, version 12 serves once it has been rebuilt.
    return require("better-sqlite3");
  }
}

function howToRebuild(): string {
  try {
    const project = resolve(require.resolve("better-sqlite3/package.json"), "../../..");
    return `Run \`npm rebuild better-sqlite3\` in ${project}, or install Cuegate again.`;
  } catch {
    return "Install Cuegate again.";
  }
}

export function sqliteCode(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}
