import { StoredJson } from "../stored-json.js";
import { COLUMN_TYPES, type Migration, type Transaction } from "./migration-port.js";
import { addEventTables } from "./schema-2-events.js";
import { upgradeKnowledge } from "./schema-2-knowledge.js";
import { upgradeReceipt } from "./schema-2-receipts.js";
import { upgradeRuns } from "./schema-2-runs.js";
import { updateRows } from "./update-rows.js";

const RECEIPTS_AT_ONCE = 1000;
const UPGRADE_NOTED_MS = 90 * 24 * 60 * 60_000;

export const migrate: Migration = async (tx, context) => {
  const { clustered } = COLUMN_TYPES[tx.dialect];
  // An older process that is idle holds no lock by which it could be noticed. Every statement by which it reads or
  // starts a run names `plan_hash`, so without that column it fails, and writes nothing in the old shape.
  await tx.exec(`
    ALTER TABLE runs RENAME COLUMN plan_hash TO plan_id;
    ALTER TABLE runs ADD COLUMN ended_at BIGINT;
    ALTER TABLE runs ADD COLUMN created_at BIGINT;
    ALTER TABLE runs ADD COLUMN search TEXT;
    DROP INDEX runs_ended;
    CREATE TABLE totals (
      day TEXT NOT NULL, workflow TEXT NOT NULL, person TEXT NOT NULL, agent TEXT NOT NULL,
      runs BIGINT NOT NULL, failures BIGINT NOT NULL, ms BIGINT NOT NULL, input_tokens BIGINT NOT NULL,
      output_tokens BIGINT NOT NULL, usd DOUBLE PRECISION, PRIMARY KEY (day, workflow, person, agent)) ${clustered};
    ALTER TABLE gates RENAME TO waits;
    ALTER TABLE waits ADD COLUMN kind TEXT NOT NULL DEFAULT 'gate';
    CREATE TABLE activity (
      run TEXT NOT NULL, seq BIGINT NOT NULL, entries TEXT NOT NULL, PRIMARY KEY (run, seq)) ${clustered};`);
  await withdrawPermissions(tx);
  await upgradeRuns(tx, context);
  await tx.exec("CREATE INDEX runs_ended ON runs (workflow, ended_at, seq) WHERE ended_at IS NOT NULL");
  // It holds all that a search of the history asks about, so that the search reads no run's row.
  await tx.exec("CREATE INDEX runs_to_search ON runs (seq, created_at, search)");
  await escapeMarks(tx);
  await upgradeReceipts(tx);
  await upgradeKnowledge(tx);
  await addEventTables(tx);
  await noteUpgrade(tx);
};

/** For `validate`, which points at what may have changed for older files. A new home has had no run. */
async function noteUpgrade(tx: Transaction): Promise<void> {
  if ((await tx.all("SELECT 1 FROM counters LIMIT 1")).length === 0) return;
  const now = Date.now();
  await tx.run("INSERT INTO records VALUES ('upgrades', 'schema-2', ?, ?)", now + UPGRADE_NOTED_MS, String(now));
}

/** Whoever asked has been stopped for the upgrade. Its card is sent again, as an edit that takes the buttons away. */
async function withdrawPermissions(tx: Transaction): Promise<void> {
  const rows = await tx.all<{ id: number; notice: string }>(
    `SELECT id, notice FROM outbox WHERE notice LIKE '{"kind":"permission"%'`,
  );
  for (const { id } of rows.filter(({ notice }) => JSON.parse(notice).permission.status === "open")) {
    await tx.run("UPDATE outbox SET status = 'pending', revision = revision + 1 WHERE id = ?", id);
  }
  await tx.run("DELETE FROM records WHERE space = 'permissions'");
}

/** A text that begins with a NUL has a meaning now, so such a text in a row of no run is escaped. */
async function escapeMarks(tx: Transaction): Promise<void> {
  const json = new StoredJson(() => []);
  for (const [table, column] of Object.entries({ records: "value", events: "event", outbox: "notice" })) {
    const ofNoRun = table === "outbox" ? "AND run IS NULL" : "";
    const rows = await tx.all<{ text: string }>(
      `SELECT DISTINCT ${column} AS text FROM ${table} WHERE REPLACE(${column}, ?, '') <> ${column} ${ofNoRun}`,
      '"\\u0000',
    );
    for (const { text } of rows) {
      await tx.run(`UPDATE ${table} SET ${column} = ? WHERE ${column} = ?`, json.stringify(JSON.parse(text)), text);
    }
  }
}

async function upgradeReceipts(tx: Transaction): Promise<void> {
  for (let after = 0; ; ) {
    const rows = await tx.all<{ id: number; receipt: string }>(
      `SELECT id, receipt FROM outbox WHERE id > ? AND receipt IS NOT NULL ORDER BY id LIMIT ${RECEIPTS_AT_ONCE}`,
      after,
    );
    const last = rows.at(-1);
    if (!last) return;
    const upgraded = rows.map(({ id, receipt }) => ({
      id,
      receipt: JSON.stringify(upgradeReceipt(JSON.parse(receipt))),
    }));
    await updateRows(tx, "outbox", ["id"], upgraded);
    after = last.id;
  }
}
