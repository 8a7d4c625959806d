import type { Run } from "../core/state.js";
import type { Store } from "../engine/store-port.js";
import { sql } from "./commit-statements.js";
import type { Database } from "./database.js";
import { COUNT, ENDED } from "./where.js";

const RUN_PARTS = ["starts", "steps", "map_items", "attempts", "waits", "activity", "blobs", "outbox"];
/** Deleting more in one transaction would keep other writers waiting. */
const RUNS_AT_ONCE = 100;

interface Pruner {
  database: Database;
  header: Store["header"];
  onPruned?(run: Run): Promise<void>;
}

export async function pruneRuns({ database, header, onPruned }: Pruner, workflow: string, keep: number): Promise<void> {
  for (;;) {
    const old = await database.all<{ id: string; version: number }>(
      `SELECT id, version FROM runs WHERE workflow = ? AND ${ENDED}
        AND seq <= (SELECT seq FROM runs WHERE workflow = ? AND ${ENDED} ORDER BY seq DESC LIMIT 1 OFFSET ${COUNT})
        AND NOT EXISTS (SELECT 1 FROM outbox WHERE run = runs.id AND status = 'pending')
      ORDER BY seq LIMIT ${RUNS_AT_ONCE}`,
      workflow,
      workflow,
      keep,
    );
    await Promise.all(
      old.map(async ({ id, version }) => {
        const run = (await header(id))?.run;
        const stays = await database.write([
          // A run that was resumed meanwhile stays.
          { ...sql("DELETE FROM runs WHERE id = ? AND version = ?", id, version), guard: "changed" },
          ...RUN_PARTS.map((table) => sql(`DELETE FROM ${table} WHERE run = ?`, id)),
        ]);
        if (run && !stays) await onPruned?.(run);
      }),
    );
    if (old.length < RUNS_AT_ONCE) return;
  }
}

export async function pruneAged(database: Database, now: number, cutoff: number): Promise<void> {
  await database.write([
    sql("DELETE FROM records WHERE expires_at <= ?", now),
    sql("DELETE FROM inbox WHERE at < ?", cutoff),
    sql("DELETE FROM outbox WHERE run IS NULL AND status <> 'pending' AND created_at < ?", cutoff),
    sql("DELETE FROM plans WHERE hash NOT IN (SELECT plan_hash FROM runs)"),
  ]);
}
