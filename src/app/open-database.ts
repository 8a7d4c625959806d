import { join } from "node:path";
import type { Database } from "../store/database.js";
import { openSqlite } from "../store/sqlite.js";

export const sqliteFile = (home: string): string => join(home, "cuegate.db");

/** The home's SQLite file, unless a PostgreSQL URL is given. */
export async function openDatabase(home: string, url: string | undefined): Promise<Database> {
  if (url === undefined) return openSqlite(sqliteFile(home));
  return (await import("../../adapters/postgres/database.js")).openPostgres(url);
}
