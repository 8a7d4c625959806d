import { closeSync, existsSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { PoolClient, QueryConfig } from "pg";
import { SetupError } from "../../src/config/home.js";
import { BOT_LOCK } from "../../src/engine/engine-options.js";
import type { Database, SqlValue, Statement } from "../../src/store/database.js";
import { FileLocks } from "../../src/store/file-locks.js";
import type { MigrationContext } from "../../src/store/migrations/migration-port.js";
import { openSqlite } from "../../src/store/sqlite.js";
import { copyStore } from "../../src/store/sqlite-schema.js";
import { messageOf } from "../../src/system/log.js";

/** Each table with the columns that order it. Those with a `seq` or an `id` number their own rows. */
const TABLES = {
  plans: "hash",
  counters: "workflow",
  runs: "seq",
  starts: "run",
  steps: "run, nested, key",
  map_items: "run, key",
  attempts: "seq",
  waits: "seq",
  activity: "run, seq",
  blobs: "run, hash",
  inbox: "key",
  outbox: "id",
  events: "id",
  listeners: "run, pattern",
  kept_events: "id",
  event_waits: "token",
  records: "space, key",
  totals: "day, workflow, person, agent",
  knowledge: "seq",
  knowledge_parts: "seq",
  card_keys: "collection, key",
};
const PAGE_ROWS = 500;

/** What a copy needs of PostgreSQL beyond the common port: one connection, for one long transaction. */
interface Postgres extends Database {
  withClient<T>(use: (client: PoolClient) => Promise<T>): Promise<T>;
  query(sql: string, values: SqlValue[]): QueryConfig;
}

type Copied = { runs: number; gates: number };
type Row = Record<string, SqlValue>;
type Read = (sql: string, ...values: SqlValue[]) => Promise<Row[]>;

/** Copies a whole SQLite store into an empty PostgreSQL one, in one transaction. */
export async function copyFromSqlite(file: string, target: Postgres, context: MigrationContext): Promise<Copied> {
  const locks = new FileLocks(join(dirname(file), "locks"));
  // A backup has no locks beside it, and may be on a disk that cannot be written.
  const isOfHome = existsSync(join(dirname(file), "locks"));
  if (isOfHome && (locks.isAnyHeld() || !locks.hold(BOT_LOCK)))
    throw new SetupError(`Cuegate is still running on ${file}. Stop it, and try again.`);
  const scratch = mkdtempSync(join(tmpdir(), "cuegate-import-"));
  try {
    // Opening a store of an older schema migrates it, and the file may be someone's only backup.
    const copy = join(scratch, "cuegate.db");
    try {
      copyStore(file, copy);
    } catch (error) {
      throw new SetupError(`${file} cannot be read: ${messageOf(error)}`);
    }
    return await copyInto(target, await openSqlite(copy, context));
  } finally {
    locks.close();
    rmSync(scratch, { recursive: true });
  }
}

async function copyInto(target: Postgres, source: Database): Promise<Copied> {
  try {
    await target.withClient(async (client) => {
      await client.query(`BEGIN; LOCK TABLE ${Object.keys(TABLES).join(", ")}`);
      const used = await client.query("SELECT 1 FROM counters UNION ALL SELECT 1 FROM knowledge LIMIT 1");
      if (used.rowCount)
        throw new SetupError(
          "This PostgreSQL database already holds runs or knowledge, so nothing was copied. Use an empty one.",
        );
      // Whatever a bot noted on the empty database gives way to the store that is being moved in.
      await client.query("DELETE FROM outbox; DELETE FROM events; DELETE FROM inbox; DELETE FROM records");
      for await (const page of pagesOf((sql, ...values) => source.all(sql, ...values))) {
        for (const { sql, values } of page) await client.query(target.query(sql, values));
      }
      for (const [table, column] of Object.entries(TABLES).filter(([, order]) => order === "seq" || order === "id")) {
        await client.query(
          `SELECT setval(pg_get_serial_sequence('${table}', '${column}'), max(${column})) FROM ${table}`,
        );
      }
      await client.query("COMMIT");
    });
    const counts =
      "SELECT (SELECT count(*) FROM runs) AS runs, (SELECT count(*) FROM waits WHERE open = 1 AND kind = 'gate') AS gates";
    return (await target.all<Copied>(counts))[0] ?? { runs: 0, gates: 0 };
  } finally {
    await source.close();
  }
}

/** Writes one moment of a PostgreSQL store as a SQLite file, which either kind of home can take in. */
export async function copyToSqlite(source: Postgres, file: string): Promise<void> {
  closeSync(openSync(file, "wx", 0o600));
  const target = await openSqlite(file);
  try {
    await source.withClient(async (client) => {
      await client.query("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
      const read: Read = async (sql, ...values) => (await client.query(source.query(sql, values))).rows;
      for await (const page of pagesOf(read)) await target.write(page);
      await client.query("COMMIT");
    });
    await target.close();
  } catch (error) {
    await target.close();
    rmSync(file);
    throw error;
  }
}

async function* pagesOf(read: Read): AsyncGenerator<Statement[]> {
  const marks = (count: number): string => Array(count).fill("?").join(", ");
  for (const [table, order] of Object.entries(TABLES)) {
    const keys = order.split(", ");
    // A blob may be 50 MiB.
    const limit = table === "blobs" || table === "knowledge_parts" ? 10 : PAGE_ROWS;
    for (let after: SqlValue[] = []; ; ) {
      const where = after.length > 0 ? `WHERE (${order}) > (${marks(keys.length)})` : "";
      const rows = await read(`SELECT * FROM ${table} ${where} ORDER BY ${order} LIMIT ${limit}`, ...after);
      const last = rows.at(-1);
      if (!last) break;
      after = keys.map((key) => last[key] ?? null);
      yield rows.map((row) => ({
        sql: `INSERT INTO ${table} (${Object.keys(row)}) VALUES (${marks(Object.keys(row).length)})`,
        values: Object.values(row),
      }));
    }
  }
  // Each database has an index of its own kind, which the first search builds from this queue.
  yield [{ sql: "INSERT INTO knowledge_unindexed SELECT seq FROM knowledge_parts", values: [] }];
}
