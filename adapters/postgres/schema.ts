import type { Pool } from "pg";
import { migrations, refuseNewer } from "../../src/store/migrations.js";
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
export async function prepareSchema(pool: Pool, where: string): Promise<void> {
  const scripts = migrations("postgres");
  const client = await pool.connect();
  const version = async (): Promise<number> => {
    const comment = "SELECT obj_description(to_regnamespace('cuegate'), 'pg_namespace') AS version";
    const found = Number((await client.query<{ version: string | null }>(comment)).rows[0]?.version);
    refuseNewer(where, found, scripts.length);
    return found;
  };
  let isLocked = false;
  try {
    if ((await version()) === scripts.length) return;
    isLocked = true;
    await client.query("SELECT pg_advisory_lock($1, $2)", lockKey("schema"));
    const { runMigrations, Logger } = await optional(import("graphile-worker"));
    await runMigrations({ pgPool: pool, logger: new Logger(() => () => {}) });
    const steps = ["CREATE SCHEMA IF NOT EXISTS cuegate;", ...scripts.slice(await version()), DISPATCH];
    // Statements sent together are one transaction.
    await client.query(`${steps.join(";\n")} COMMENT ON SCHEMA cuegate IS '${scripts.length}'`);
  } finally {
    client.release(isLocked);
  }
}
