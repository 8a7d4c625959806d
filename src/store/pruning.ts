import { sql } from "./commit-statements.js";
import type { Database } from "./database.js";
import { ENDED } from "./migrations.js";
import { COUNT } from "./where.js";

const RUN_PARTS = ["starts", "steps", "map_items", "attempts", "gates", "blobs", "outbox"];
/** Deleting more in one transaction would keep other writers waiting. */
const RUNS_AT_ONCE = 100;

export async function pruneRuns(database: Database, workflow: string, keep: number): Promise<void> {
  for (;;) {
    const old = await database.all<{ id: string; version: number }>(
      `SELECT id, version FROM runs WHERE workflow = ? AND ${ENDED}
        AND seq <= (SELECT seq FROM runs WHERE workflow = ? AND ${ENDED} ORDER BY seq DESC LIMIT 1 OFFSET ${COUNT})
        AND NOT EXISTS (SELECT 1 FROM outbox WHERE run = runs.id AND status <> 'sent')
      ORDER BY seq LIMIT ${RUNS_AT_ONCE}`,
      workflow,
      workflow,
      keep,
    );
    await Promise.all(
      old.map(({ id, version }) =>
        database.write([
          // A run that was resumed meanwhile stays.
          { ...sql("DELETE FROM runs WHERE id = ? AND version = ?", id, version), guard: "changed" },
          ...RUN_PARTS.map((table) => sql(`DELETE FROM ${table} WHERE run = ?`, id)),
        ]),
      ),
    );
    if (old.length < RUNS_AT_ONCE) return;
  }
}

export async function pruneAged(database: Database, now: number, cutoff: number): Promise<void> {
  await database.write([
    sql("DELETE FROM records WHERE expires_at <= ?", now),
    sql("DELETE FROM inbox WHERE at < ?", cutoff),
    sql("DELETE FROM outbox WHERE run IS NULL AND status = 'sent' AND created_at < ?", cutoff),
    sql("DELETE FROM plans WHERE hash NOT IN (SELECT plan_hash FROM runs)"),
  ]);
}
