import type { HookEvent } from "../core/hook-event.js";
import type { Json } from "../definition/plan.js";
import type { Committed, Store } from "../engine/store-port.js";
import { commitStatements, sql } from "./commit-statements.js";
import type { Database } from "./database.js";
import { eventQueries } from "./event-queries.js";
import { moveConversation } from "./move-conversation.js";
import { outboxQueries } from "./outbox-queries.js";
import { pruneAged, prunedRun, pruneRuns } from "./pruning.js";
import { RowCodec, type RowOptions } from "./row-codec.js";
import { runQueries } from "./run-queries.js";
import { stepQueries } from "./step-queries.js";
import { readTotals } from "./totals.js";
import { waitQueries } from "./wait-queries.js";
import { ALL_ROWS, where } from "./where.js";

/** The store, written once for both dialects. */
export function createStore(database: Database, now: () => number = Date.now, options: RowOptions = {}): Store {
  const codec = new RowCodec(database, options);
  return {
    ...runQueries(database, codec),
    ...stepQueries(database, codec),
    ...waitQueries(database, codec),
    ...eventQueries(database, codec),
    ...outboxQueries(database, codec),
    async commit(commit) {
      const failedGuard = await database.write(commitStatements(commit, now(), codec));
      return (failedGuard as Committed | undefined) ?? "committed";
    },
    async seen(key) {
      const [row] = await database.all<{ run: string | null }>("SELECT run FROM inbox WHERE key = ?", key);
      return row && { run: row.run ?? undefined };
    },
    async nudge(id) {
      await database.write([sql("UPDATE runs SET version = version + 1 WHERE id = ?", id)]);
    },
    async record(space, key) {
      const [row] = await database.all<{ value: string }>(
        "SELECT value FROM records WHERE space = ? AND key = ?",
        space,
        key,
      );
      return row && codec.parse(row.value);
    },
    async records(space, { after, before, descending, limit } = {}) {
      const [conditions, values] = where({ "space = ?": space, "key > ?": after, "key < ?": before });
      const text = `SELECT key, value FROM records ${conditions} ORDER BY key ${descending ? "DESC" : "ASC"} LIMIT ?`;
      const rows = await database.all<{ key: string; value: string }>(text, ...values, limit ?? ALL_ROWS);
      return Promise.all(rows.map(async ({ key, value }) => ({ key, value: await codec.parse<Json>(value) })));
    },
    async clearRecords(space, query) {
      const [conditions, values] = where({ "space = ?": space, "key < ?": query?.before });
      await database.write([sql(`DELETE FROM records ${conditions}`, ...values)]);
    },
    async events(limit) {
      const rows = await database.all<{ id: number; event: string }>(
        `SELECT id, event FROM events ORDER BY id LIMIT ?`,
        limit,
      );
      return Promise.all(rows.map(async ({ id, event }) => ({ id, event: await codec.parse<HookEvent>(event) })));
    },
    moveConversation: (from, to) => moveConversation(database, from, to),
    renameWorkflow: async (renaming) => (await import("./rename.js")).renameWorkflow(database, codec, renaming),
    async countWaiting() {
      const [row] = await database.all<Record<"gates" | "pending" | "failed", number>>(
        `SELECT (SELECT COUNT(*) FROM waits WHERE open = 1 AND kind = 'gate') AS gates,
          (SELECT COUNT(*) FROM outbox WHERE status <> 'sent' AND status = 'pending') AS pending,
          (SELECT COUNT(*) FROM outbox WHERE status <> 'sent' AND status = 'failed') AS failed`,
      );
      const { gates = 0, pending = 0, failed = 0 } = row ?? {};
      return { openGates: gates, undelivered: { pending, failed } };
    },
    totals: (firstDay) => readTotals(database, firstDay),
    prunedRun: (id) => prunedRun(database, codec, id),
    async workflowsRun() {
      const rows = await database.all<{ workflow: string }>("SELECT workflow FROM counters");
      return rows.map(({ workflow }) => workflow);
    },
    pruneRuns: (workflow, rule) => pruneRuns(database, codec, workflow, rule),
    pruneAged: (at, cutoff) => pruneAged(database, at, cutoff),
    enlist: () => database.enlist(),
    isAlive: (worker) => database.isAlive(worker),
    hold: (name) => database.hold(name),
    isHeld: (name) => database.isHeld(name),
    watch: (listener) => database.watch(listener),
    backup: (file) => database.backup(file),
    close: () => database.close(),
  };
}
