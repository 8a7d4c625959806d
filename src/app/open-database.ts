import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SetupError } from "../config/home.js";
import type { Database } from "../store/database.js";
import { openSqlite } from "../store/sqlite.js";
import { workspaceRoot } from "../workspace/workspaces.js";

/** Another process that is making the store leaves it empty for much less than this. */
const CREATION_MS = 2000;
const RECHECK_MS = 20;

export const sqliteFile = (home: string): string => join(home, "cuegate.db");

/**
 * The home's SQLite file, unless a PostgreSQL URL is given. SQLite takes an empty file for a new store, which is right
 * after a kill during the very first start, and wrong after a failed copy. `refusesEmpty` never takes it so.
 */
export async function openDatabase(
  home: string,
  url: string | undefined,
  { refusesEmpty = false, report }: { refusesEmpty?: boolean; report?(progress: string): void } = {},
): Promise<Database> {
  if (url !== undefined) return (await import("../../adapters/postgres/database.js")).openPostgres(url, report);
  const file = sqliteFile(home);
  if (isEmpty(file) && (refusesEmpty || showsEarlierRuns(home)) && (await staysEmpty(file))) {
    throw new SetupError(
      `The store ${file} is empty (0 bytes), as after a copy that failed. Put a backup in its place, or delete it to begin afresh with no runs, gates or knowledge.`,
    );
  }
  return openSqlite(file, { workspaceRoot: workspaceRoot(home), report });
}

const isEmpty = (file: string): boolean => statSync(file, { throwIfNoEntry: false })?.size === 0;

function showsEarlierRuns(home: string): boolean {
  const workspaces = join(home, "workspaces");
  if (existsSync(workspaces) && readdirSync(workspaces).length > 0) return true;
  return existsSync(join(home, "locks")) || existsSync(`${sqliteFile(home)}-wal`);
}

async function staysEmpty(file: string): Promise<boolean> {
  // A file that has been empty for a while is not being made.
  const deadline = Math.min(statSync(file).mtimeMs, Date.now()) + CREATION_MS;
  while (isEmpty(file) && Date.now() < deadline) await sleep(RECHECK_MS);
  return isEmpty(file);
}
