import { contentHash } from "../../system/content-hash.js";
import { searchTextOf } from "../search-text.js";
import { LongTexts, StoredJson } from "../stored-json.js";
import type { MigrationContext, Transaction } from "./migration-port.js";
import { Folders } from "./schema-2-folders.js";
import { type OldPlan, upgradePlan } from "./schema-2-plans.js";
import { type OldProgress, type OldRun, type OldState, RunUpgrade } from "./schema-2-shapes.js";
import { FirstTotals } from "./schema-2-totals.js";
import { type Row, updateRows } from "./update-rows.js";

/** Their rows are in memory together, and a run may have a map of thousands. */
const RUNS_AT_ONCE = 50;
const RUNS_PER_REPORT = 100 * RUNS_AT_ONCE;
const UNDER_WAY = new Set(["queued", "running", "waiting"]);
const json = new StoredJson(() => []);

/** The tables that hold a run's JSON: the columns that find a row, the one to rewrite, and how. */
const PARTS = [
  { table: "steps", keys: ["run", "nested", "key"], column: "state", convert: "state" },
  { table: "map_items", keys: ["run", "key"], column: "items", convert: "withWholeResults" },
  { table: "attempts", keys: ["seq"], column: "data", convert: "attempt" },
  { table: "waits", keys: ["seq"], column: "data", convert: "gate" },
  { table: "outbox", keys: ["id"], column: "notice", convert: "notice" },
] as const;

interface RunRow {
  seq: number;
  id: string;
  plan_id: string;
  lock: string | null;
  start: string;
  progress: string;
}

interface Upgrade {
  tx: Transaction;
  /** Each plan as it was, and its new hash, by its old hash. */
  plans: Map<string, { plan: OldPlan; hash: string }>;
  folders: Folders;
  totals: FirstTotals;
}

/** Rewrites every row of every run in schema 2's shapes. */
export async function upgradeRuns(tx: Transaction, { workspaceRoot, report }: MigrationContext): Promise<void> {
  const upgrade = { tx, plans: await upgradePlans(tx), folders: new Folders(workspaceRoot), totals: new FirstTotals() };
  await upgrade.folders.readLocks(tx);
  const [{ total } = { total: 0 }] = await tx.all<{ total: number }>("SELECT COUNT(*) AS total FROM runs");
  for (let after = 0, count = 0; ; ) {
    const runs = await tx.all<RunRow>(
      `SELECT seq, id, plan_id, lock, progress, (SELECT start FROM starts WHERE run = runs.id) AS start FROM runs
        WHERE seq > ? ORDER BY seq LIMIT ${RUNS_AT_ONCE}`,
      after,
    );
    const last = runs.at(-1);
    if (!last) break;
    await upgradePage(upgrade, runs);
    after = last.seq;
    count += runs.length;
    if (count % RUNS_PER_REPORT === 0) report?.(`Upgraded ${count} of ${total} runs.`);
  }
  await upgrade.totals.save(tx);
  await upgrade.folders.keepNumbers(tx);
}

async function upgradePlans(tx: Transaction): Promise<Upgrade["plans"]> {
  const plans: Upgrade["plans"] = new Map();
  const rows = await tx.all<{ hash: string; plan: string }>("SELECT hash, plan FROM plans");
  await tx.run("DELETE FROM plans");
  for (const row of rows) {
    const text = JSON.stringify(upgradePlan(JSON.parse(row.plan)));
    const hash = contentHash(text);
    // Two versions of a file become one plan when one of them spelt out the old default.
    await tx.run("INSERT INTO plans VALUES (?, ?) ON CONFLICT DO NOTHING", hash, text);
    plans.set(row.hash, { plan: JSON.parse(row.plan), hash });
  }
  return plans;
}

async function upgradePage({ tx, plans, folders, totals }: Upgrade, runs: RunRow[]): Promise<void> {
  const ids = runs.map(({ id }) => id);
  const parts = [];
  for (const part of PARTS) {
    const { table, keys, column } = part;
    const rows = await tx.all<Row>(
      `SELECT ${keys}, run AS owner, ${column} AS text FROM ${table} WHERE run IN (${ids.map(() => "?")})`,
      ...ids,
    );
    parts.push({ ...part, rows, changed: [] as Row[] });
  }
  const changedRuns: Row[] = [];
  const changedStarts: Row[] = [];
  for (const { seq, id, plan_id: oldHash, lock, ...stored } of runs) {
    const start: OldRun = JSON.parse(stored.start);
    const progress: OldProgress = JSON.parse(stored.progress);
    const frozen = plans.get(oldHash);
    const ownRows = (rows: Row[] = []): Row[] => rows.filter(({ owner }) => owner === id);
    const states: OldState[] = ownRows(parts[0]?.rows).map(({ text }) => JSON.parse(String(text)));
    const upgrade = new RunUpgrade(start, frozen?.plan, states, (hash) => readBlob(tx, id, hash));
    await upgrade.readLongResults();
    const apart = new LongTexts(id);
    for (const { rows, column, convert, changed } of parts) {
      for (const { owner: _, text, ...keys } of ownRows(rows)) {
        const next = json.stringify(await upgrade[convert](JSON.parse(String(text))), apart);
        if (next !== text) changed.push({ ...keys, [column]: next });
      }
    }
    const workspace = folders.storedPath(start, frozen?.plan, lock !== null);
    changedStarts.push({ run: id, start: json.stringify({ ...start, workspace }, apart) });
    changedRuns.push({
      seq,
      workspace,
      lock: lock && workspace,
      plan_id: frozen?.hash ?? oldHash,
      ended_at: UNDER_WAY.has(progress.status) ? null : (progress.finishedAt ?? start.createdAt),
      created_at: start.createdAt,
      // Schema 1 kept secrets in inputs, and they are in this row's start as well.
      search: searchTextOf(start, []),
      progress: json.stringify(await upgrade.progress(progress), apart),
    });
    totals.add(start, progress, states);
    for (const { hash, bytes } of apart.blobs) {
      await tx.run("INSERT INTO blobs VALUES (?, ?, ?) ON CONFLICT DO NOTHING", id, hash, bytes);
    }
  }
  for (const { table, keys, changed } of parts) await updateRows(tx, table, [...keys], changed);
  await updateRows(tx, "starts", ["run"], changedStarts);
  await updateRows(tx, "runs", ["seq"], changedRuns);
}

async function readBlob(tx: Transaction, run: string, hash: string): Promise<string | undefined> {
  const [blob] = await tx.all<{ bytes: Uint8Array }>("SELECT bytes FROM blobs WHERE run = ? AND hash = ?", run, hash);
  return blob && Buffer.from(blob.bytes).toString();
}
