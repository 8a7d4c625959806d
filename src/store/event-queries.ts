import type { HookEvent } from "../core/hook-event.js";
import type { EventWait, StoredEvent } from "../core/wait.js";
import type { Store } from "../engine/store-port.js";
import { sql } from "./commit-statements.js";
import type { Database, SqlValue } from "./database.js";
import type { RowCodec } from "./row-codec.js";

type EventQueries = Pick<Store, "keptEvents" | "runListeningFor" | "freshEvents" | "markPassedOn" | "eventWaits">;

/** The events that are kept for waits. Those for hooks are in `events`, and go once they are handled. */
export function eventQueries(database: Database, codec: RowCodec): EventQueries {
  async function kept(conditions: string, ...values: SqlValue[]): Promise<StoredEvent[]> {
    const text = `SELECT id, at, event FROM kept_events WHERE ${conditions} ORDER BY id LIMIT ?`;
    const rows = await database.all<{ id: number; at: number; event: string }>(text, ...values);
    return Promise.all(
      rows.map(async ({ id, at, event }) => ({ id, storedAt: at, event: await codec.parse<HookEvent>(event) })),
    );
  }

  /** Hops along the index, since DISTINCT would read the entry of every wait. */
  async function* fieldsFor(pattern: string): AsyncGenerator<string> {
    const next = (test: string, after: string) =>
      database.all<{ field: string }>(
        `SELECT field FROM event_waits WHERE pattern = ? AND field ${test} ? ORDER BY field LIMIT 1`,
        pattern,
        after,
      );
    for (let [row] = await next(">=", ""); row; [row] = await next(">", row.field)) yield row.field;
  }

  return {
    async keptEvents({ since, until, after, limit }) {
      // Times rise with ids, near enough that a run need not read the events from before its day.
      const first =
        "SELECT MIN(id) AS id FROM (SELECT id FROM kept_events WHERE at >= ? ORDER BY at LIMIT 100) AS earliest";
      const from = after > 0 ? after : ((await database.all<{ id: number | null }>(first, since))[0]?.id ?? 0) - 1;
      return from < 0 ? [] : kept("id > ? AND at >= ? AND at <= ?", from, since, until, limit);
    },
    async runListeningFor(patterns, time) {
      const text = `SELECT run FROM listeners JOIN runs ON runs.id = listeners.run
        WHERE pattern IN (${patterns.map(() => "?")}) AND since <= ? AND (ended_at IS NULL OR ended_at >= ?) LIMIT 1`;
      return (await database.all<{ run: string }>(text, ...patterns, time, time))[0]?.run;
    },
    freshEvents: (limit) => kept("fresh = 1", limit),
    async markPassedOn(ids) {
      await database.write(ids.map((id) => sql("UPDATE kept_events SET fresh = 0 WHERE id = ?", id)));
    },
    async eventWaits(patterns, valuesOf, storedAt) {
      const text = `SELECT waits.run, data FROM event_waits JOIN waits USING (token)
        WHERE pattern = ? AND field = ? AND value = ? AND since <= ? ORDER BY seq`;
      const found: EventWait[] = [];
      for (const pattern of patterns) {
        for await (const field of fieldsFor(pattern)) {
          for (const value of valuesOf(field)) {
            const rows = await database.all<{ run: string; data: string }>(text, pattern, field, value, storedAt);
            for (const { run, data } of rows) found.push(await codec.parse(data, codec.blobsOf(run)));
          }
        }
      }
      return found;
    },
  };
}
