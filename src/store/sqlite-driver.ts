import { createRequire } from "node:module";
import type BetterSqlite from "better-sqlite3";

/** Version 13 ships its binaries, so it works where a host installs without scripts. It crashes Node 20, which gets 12. */
const DRIVER = Number.parseInt(process.versions.node, 10) >= 22 ? "better-sqlite3-napi" : "better-sqlite3";

export type Connection = BetterSqlite.Database;

/** Opens a SQLite file. The driver is loaded on first use, so a host that only inspects the plugin does not pay for it. */
export function connect(file: string, options: BetterSqlite.Options): Connection {
  const Driver: typeof BetterSqlite = createRequire(import.meta.url)(DRIVER);
  return new Driver(file, options);
}

export function sqliteCode(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}
