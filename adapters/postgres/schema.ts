import type { Pool, PoolClient } from "pg";
import { BOT_LOCK } from "../../src/engine/engine-options.js";
import type { SqlValue } from "../../src/store/database.js";
import { migrateFrom, refuseNewer, SCHEMA_VERSION, stillInUse, upgrading } from "../../src/store/migrate.js";
import type { MigrationContext, Transaction } from "../../src/store/migrations/migration-port.js";
import { WORKERS } from "./cluster.js";
import { optional } from "./packages.js";
import { lockKey } from "./session.js";

export const JOBS = { work: "cuegate_work", wake: "cuegate_wake" };

/**
 * Jobs are added by a trigger, so they are in the transaction that changes the run, whoever makes it. A job only
 * says "look at this run": what is then done is the engine's to decide.
 */
const DISPATCH = `
  CREATE OR REPLACE FUNCTION dispatch_run() RETURNS trigger LANGUAGE plpgsql AS $$
  DECLARE payload json := json_build_object('run', NEW.id);
  BEGIN
    IF NEW.status = 'running' AND NEW.owner IS NULL THEN
      -- A run that is being stopped must not wait for a free slot.
      PERFORM graphile_worker.add_job(
        CASE WHEN position('"ending":' IN NEW.progress) > 0 THEN '${JOBS.wake}' ELSE '${JOBS.work}' END,
        payload, job_key => 'cuegate work ' || NEW.id, job_key_mode => 'preserve_run_at');
    END IF;
    IF NEW.wake_at IS NOT NULL AND NEW.wake_at IS DISTINCT FROM OLD.wake_at THEN
      PERFORM graphile_worker.add_job('${JOBS.wake}', payload,
        run_at => to_timestamp(NEW.wake_at / 1000.0), job_key => 'cuegate wake ' || NEW.id);
    ELSIF NEW.wake_at IS NULL AND OLD.wake_at IS NOT NULL THEN
      PERFORM graphile_worker.remove_job('cuegate wake ' || NEW.id);
    END IF;
    RETURN NULL;
  END $$;
  CREATE OR REPLACE TRIGGER dispatch AFTER INSERT OR UPDATE OF status, owner, wake_at ON runs
    FOR EACH ROW EXECUTE FUNCTION dispatch_run();`;

/** Brings the `cuegate` schema up to date. Processes that start together take turns. */
export async function prepareSchema(pool: Pool, where: string, report?: MigrationContext["report"]): Promise<void> {
  const client = await pool.connect();
  const version = async (): Promise<number> => {
    const comment = "SELECT obj_description(to_regnamespace('cuegate'), 'pg_namespace') AS version";
    const found = Number((await client.query<{ version: string | null }>(comment)).rows[0]?.version);
    refuseNewer(where, found);
    return found;
  };
  let isLocked = false;
  try {
    if ((await version()) === SCHEMA_VERSION) return;
    isLocked = true;
    await client.query("SELECT pg_advisory_lock($1, $2)", lockKey("schema"));
    const found = await version();
    if (found === SCHEMA_VERSION) return;
    const { runMigrations, Logger } = await optional(import("graphile-worker"));
    await runMigrations({ pgPool: pool, logger: new Logger(() => () => {}) });
    // One transaction, the copy included. If anything fails, closing the connection undoes it all.
    const tx = transactionOn(client);
    await tx.exec("BEGIN; SET LOCAL statement_timeout = 0; CREATE SCHEMA IF NOT EXISTS cuegate");
    if (found === 1) await gatherTables(tx);
    if (found > 0) report?.(upgrading(where, `the schema cuegate_schema_${found}`));
    await migrateFrom(found, tx, found === 0 ? {} : { ...(await prepareUpgrade(tx, found, where)), report });
    await tx.exec(`${DISPATCH} COMMENT ON SCHEMA cuegate IS '${SCHEMA_VERSION}'; COMMIT`);
  } finally {
    client.release(isLocked);
  }
}

/** Under schema 1, a URL with `options` of its own had the tables made in its default schema. They move to ours. */
async function gatherTables(tx: Transaction): Promise<void> {
  const [stray] = await tx.all<{ schema: string }>(
    `SELECT CAST(relnamespace AS REGNAMESPACE) AS schema FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid
      WHERE tgname = 'dispatch' AND relname = 'runs' AND to_regclass('cuegate.runs') IS NULL`,
  );
  if (!stray) return;
  const tables = `plans counters runs starts steps map_items attempts gates blobs inbox outbox events records
    knowledge card_keys knowledge_terms`;
  for (const table of tables.split(/\s+/)) await tx.exec(`ALTER TABLE ${stray.schema}.${table} SET SCHEMA cuegate`);
}

/** Makes sure that no older process is at work, and copies the store. */
async function prepareUpgrade(tx: Transaction, version: number, where: string): Promise<MigrationContext> {
  const owners = await tx.all<{ owner: string }>("SELECT DISTINCT owner FROM runs WHERE owner IS NOT NULL");
  for (const name of [BOT_LOCK, WORKERS, ...owners.map(({ owner }) => owner)]) {
    const [lock] = await tx.all<{ free: boolean }>("SELECT pg_try_advisory_xact_lock(?, ?) AS free", ...lockKey(name));
    if (!lock?.free) throw stillInUse(where);
  }
  await copySchema(tx, version);
  // Runs work in the bot's folder, whichever process comes to upgrade them.
  const [volume] = await tx.all<{ value: string }>(
    "SELECT value FROM records WHERE space = 'cluster' AND key = 'volume'",
  );
  return { workspaceRoot: volume && JSON.parse(volume.value).folder };
}

/** The copy, `cuegate_schema_N`, has the indexes, sequences and trigger too, so going back is only to rename it. */
async function copySchema(tx: Transaction, version: number): Promise<void> {
  const copy = `cuegate_schema_${version}`;
  await tx.exec(`DROP SCHEMA IF EXISTS ${copy} CASCADE; CREATE SCHEMA ${copy}; SET LOCAL search_path = ${copy}`);
  await migrateFrom(0, tx, {}, version);
  const tables = await tx.all<{ name: string }>("SELECT tablename AS name FROM pg_tables WHERE schemaname = ?", copy);
  // An idle older process could still write, and what it wrote would be in neither schema's shape.
  await tx.exec(`LOCK TABLE ${tables.map(({ name }) => `cuegate.${name}`)}`);
  for (const { name } of tables) await tx.exec(`INSERT INTO ${name} SELECT * FROM cuegate.${name}`);
  const sequences = await tx.all<{ name: string }>(
    "SELECT sequencename AS name FROM pg_sequences WHERE schemaname = ?",
    copy,
  );
  for (const { name } of sequences) await tx.exec(`SELECT setval('${name}', last_value) FROM cuegate.${name}`);
  await tx.exec(`${DISPATCH} COMMENT ON SCHEMA ${copy} IS '${version}'; SET LOCAL search_path = cuegate`);
}

function transactionOn(client: PoolClient): Transaction {
  const query = (sql: string, values: SqlValue[]) => client.query(numbered(sql), values);
  return {
    dialect: "postgres",
    all: async (sql, ...values) => (await query(sql, values)).rows,
    run: async (sql, ...values) => void (await query(sql, values)),
    exec: async (script) => void (await client.query(script)),
  };
}

/** PostgreSQL numbers its parameters. */
export function numbered(sql: string): string {
  let count = 0;
  return sql.replaceAll("?", () => `$${++count}`);
}
