import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { contentHash } from "../../system/content-hash.js";
import { safeName } from "../../system/safe-name.js";
import { isInside } from "../../system/workspace-path.js";
import type { SqlValue } from "../database.js";
import { LongTexts, StoredJson } from "../stored-json.js";
import type { MigrationContext, Transaction } from "./migration-port.js";
import { type OldPlan, upgradePlan } from "./schema-2-plans.js";
import { type OldRun, type OldState, RunUpgrade } from "./schema-2-shapes.js";

const RUNS_AT_ONCE = 200;
const json = new StoredJson(() => []);

interface RunRow {
  seq: number;
  id: string;
  plan_hash: string;
  lock: string | null;
  start: string;
  progress: string;
}

/** Rewrites every row that holds JSON in schema 2's shapes. */
export async function upgradeRuns(tx: Transaction, context: MigrationContext): Promise<void> {
  const plans = await upgradePlans(tx);
  for (let after = 0; ; ) {
    const rows = await tx.all<RunRow>(
      `SELECT seq, id, plan_hash, lock, start, progress FROM runs JOIN starts ON starts.run = runs.id
        WHERE seq > ? ORDER BY seq LIMIT ${RUNS_AT_ONCE}`,
      after,
    );
    for (const row of rows) await upgradeRun(tx, row, plans.get(row.plan_hash), context);
    const last = rows.at(-1);
    if (!last) break;
    after = last.seq;
  }
  // A text that begins with a NUL has a meaning now, so such a text in any other row is escaped.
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

/** Gives each plan as it was, and its new hash, by its old hash. */
async function upgradePlans(tx: Transaction): Promise<Map<string, { plan: OldPlan; hash: string }>> {
  const plans = new Map<string, { plan: OldPlan; hash: string }>();
  for (const row of await tx.all<{ hash: string; plan: string }>("SELECT hash, plan FROM plans")) {
    const text = JSON.stringify(upgradePlan(JSON.parse(row.plan)));
    const hash = contentHash(text);
    await tx.run("UPDATE plans SET hash = ?, plan = ? WHERE hash = ?", hash, text, row.hash);
    plans.set(row.hash, { plan: JSON.parse(row.plan), hash });
  }
  return plans;
}

async function upgradeRun(
  tx: Transaction,
  { id, lock, plan_hash: oldHash, ...row }: RunRow,
  frozen: { plan: OldPlan; hash: string } | undefined,
  { workspaceRoot }: MigrationContext,
): Promise<void> {
  const start: OldRun & { workspace: string } = JSON.parse(row.start);
  const apart = new LongTexts(id);
  const select = (columns: string, table: string) =>
    tx.all<{ name: SqlValue; text: string }>(`SELECT ${columns} AS text FROM ${table} WHERE run = ?`, id);
  const states: OldState[] = (await select("key AS name, state", "steps")).map(({ text }) => JSON.parse(text));
  const upgrade = new RunUpgrade(start, frozen?.plan, states, async (hash) => {
    const [blob] = await tx.all<{ bytes: Uint8Array }>("SELECT bytes FROM blobs WHERE run = ? AND hash = ?", id, hash);
    return blob && Buffer.from(blob.bytes).toString();
  });
  await upgrade.readLongResults();
  const rewrite = async <Old>(table: string, name: string, column: string, convert: (old: Old) => unknown) => {
    for (const { name: which, text } of await select(`${name} AS name, ${column}`, table)) {
      const next = json.stringify(await convert(JSON.parse(text)), apart);
      if (next !== text)
        await tx.run(`UPDATE ${table} SET ${column} = ? WHERE run = ? AND ${name} = ?`, next, id, which);
    }
  };
  for (const state of states) {
    // The whole key, or each update would read all of a large map's rows.
    const text = "UPDATE steps SET state = ? WHERE run = ? AND nested = ? AND key = ?";
    await tx.run(
      text,
      json.stringify(await upgrade.state(state), apart),
      id,
      Number(state.key.includes("/")),
      state.key,
    );
  }
  await rewrite("map_items", "key", "items", upgrade.withWholeResults);
  await rewrite("attempts", "seq", "data", upgrade.attempt);
  await rewrite("waits", "token", "data", upgrade.gate);
  await rewrite("outbox", "id", "notice", upgrade.notice);

  const workspace = storedPath(start, frozen?.plan, workspaceRoot);
  const progress = json.stringify(await upgrade.progress(JSON.parse(row.progress)), apart);
  await tx.run("UPDATE starts SET start = ? WHERE run = ?", json.stringify({ ...start, workspace }, apart), id);
  await tx.run(
    "UPDATE runs SET workspace = ?, lock = ?, plan_hash = ?, progress = ? WHERE id = ?",
    ...[workspace, lock && workspace, frozen?.hash ?? oldHash, progress, id],
  );
  for (const { hash, bytes } of apart.blobs) {
    await tx.run("INSERT INTO blobs VALUES (?, ?, ?) ON CONFLICT DO NOTHING", id, hash, bytes);
  }
}

/** Relative to `workspaces/` for a folder of the home, also of one that was moved or copied before the upgrade. */
function storedPath(start: { workspace: string; workflow: string }, plan?: OldPlan, root?: string): string {
  const { workspace, workflow } = start;
  if (root === undefined) return workspace;
  if (isInside(dirname(root), workspace)) return relative(root, workspace) || ".";
  const folder = join(sep, "workspaces", plan?.workspace ?? safeName(workflow), sep);
  const at = (workspace + sep).lastIndexOf(folder);
  const inside = workspace.slice(at + "/workspaces/".length);
  return at >= 0 && existsSync(join(root, inside)) ? inside : workspace;
}
