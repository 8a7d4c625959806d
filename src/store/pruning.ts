import type { Run } from "../core/state.js";
import { type PastDecision, type PrunedRun, prunedRunOf } from "../engine/pruned-run.js";
import type { Store } from "../engine/store-port.js";
import { sql } from "./commit-statements.js";
import type { Database } from "./database.js";
import type { RowCodec } from "./row-codec.js";
import { RUNS, type RunRow, toHeader } from "./run-queries.js";

const RUN_PARTS = ["starts", "steps", "map_items", "attempts", "waits", "activity", "listeners", "blobs", "outbox"];
/** Deleting more in one transaction would keep other writers waiting. */
const RUNS_AT_ONCE = 100;
const PRUNED_RUNS = "pruned-runs";

export async function pruneRuns(
  database: Database,
  codec: RowCodec,
  ...[workflow, { keep, endedBy }]: Parameters<Store["pruneRuns"]>
): ReturnType<Store["pruneRuns"]> {
  const firstNotKept = `SELECT ended_at, seq FROM runs WHERE workflow = ? AND ended_at IS NOT NULL
    ORDER BY ended_at DESC, seq DESC LIMIT 1 OFFSET ?`;
  const rows = await database.all<RunRow>(
    `${RUNS} WHERE workflow = ? AND ended_at <= ? AND (ended_at, seq) <= (${firstNotKept})
      AND NOT EXISTS (SELECT 1 FROM outbox WHERE run = runs.id AND status = 'pending')
    ORDER BY ended_at, seq LIMIT ${RUNS_AT_ONCE}`,
    ...[workflow, endedBy, workflow, keep],
  );
  const runs = await Promise.all(rows.map((row) => pruneRun(database, codec, row)));
  return { runs: runs.filter((run) => run !== undefined), hasMore: rows.length === RUNS_AT_ONCE };
}

async function pruneRun(database: Database, codec: RowCodec, row: RunRow): Promise<Run | undefined> {
  const { run, version } = await toHeader(row, codec);
  const { id } = run;
  const waits = await database.all<{ data: string }>("SELECT data FROM waits WHERE run = ? ORDER BY seq", id);
  // Without the run's blobs, so that a text of megabytes is kept only as its excerpt.
  const kept = prunedRunOf(run, await Promise.all(waits.map(({ data }) => codec.parse<PastDecision>(data))));
  const keep =
    "INSERT INTO records VALUES (?, ?, NULL, ?) ON CONFLICT (space, key) DO UPDATE SET value = excluded.value";
  const stays = await database.write([
    // A run that was resumed meanwhile stays.
    { ...sql("DELETE FROM runs WHERE id = ? AND version = ?", id, version), guard: "changed" },
    ...RUN_PARTS.map((table) => sql(`DELETE FROM ${table} WHERE run = ?`, id)),
    ...(kept ? [sql(keep, PRUNED_RUNS, id, codec.stringify(kept))] : []),
  ]);
  return stays ? undefined : run;
}

export async function prunedRun(database: Database, codec: RowCodec, id: string): Promise<PrunedRun | undefined> {
  const text = "SELECT value FROM records WHERE space = ? AND key = ?";
  const [row] = await database.all<{ value: string }>(text, PRUNED_RUNS, id);
  return row && codec.parse(row.value);
}

export async function pruneAged(database: Database, now: number, cutoff: number): Promise<void> {
  await database.write([
    sql("DELETE FROM records WHERE expires_at <= ?", now),
    // A run that is under way may yet want any event since its start.
    sql(
      `DELETE FROM kept_events WHERE fresh = 0 AND at < ? AND at < COALESCE((SELECT MIN(since) FROM listeners
        JOIN runs ON runs.id = listeners.run WHERE status IN ('queued', 'running', 'waiting')), ?)`,
      cutoff,
      cutoff,
    ),
    sql("DELETE FROM inbox WHERE at < ?", cutoff),
    sql("DELETE FROM outbox WHERE run IS NULL AND status <> 'pending' AND created_at < ?", cutoff),
  ]);
  // A start that has found its plan stored, and has not committed yet, is invisible here. The lock waits for it, and
  // makes a later one store the plan again. SQLite has one writer at a time anyway.
  const lock = database.dialect === "postgres" ? [sql("LOCK TABLE plans IN SHARE ROW EXCLUSIVE MODE")] : [];
  await database.write([...lock, sql("DELETE FROM plans WHERE hash NOT IN (SELECT plan_id FROM runs)")]);
}
