import { createRequire } from "node:module";
import type BetterSqlite from "better-sqlite3";

export type Connection = BetterSqlite.Database;

/** Opens a SQLite file. The driver is loaded on first use, so a host that only inspects the plugin does not pay for it. */
export function connect(file: string, options: BetterSqlite.Options): Connection {
  const Driver: typeof BetterSqlite = createRequire(import.meta.url)("better-sqlite3");
  return new Driver(file, options);
}

export function sqliteCode(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}
