import { hasEnded, type Run, type RunProgress, type RunStart } from "../core/state.js";
import type { StepState } from "../core/step-state.js";
import type { RecordWrite } from "../core/task.js";
import { isNested } from "../core/tree.js";
import type { EventWait } from "../core/wait.js";
import { indexKeyOf, patternsOf } from "../engine/awaited-events.js";
import type { Commit, Committed, FrozenPlan, RunWrite } from "../engine/store-port.js";
import { EVENTS_KEPT_MS } from "../engine/store-port.js";
import { toActivityRow } from "./activity-rows.js";
import type { SqlValue, Statement } from "./database.js";
import type { RowCodec } from "./row-codec.js";
import { searchTextOf } from "./search-text.js";
import { LongTexts } from "./stored-json.js";
import { addToTotals } from "./totals.js";

type Stringify = (value: unknown) => string;

/** Each statement is a round trip to PostgreSQL, and each size of group is prepared once. */
const STEPS_AT_ONCE = 16;
const SAVE_STEPS: string[] = [];

export const sql = (text: string, ...values: SqlValue[]): Statement => ({ sql: text, values });
const guarded = (guard: Committed, text: string, ...values: SqlValue[]): Statement => ({ sql: text, values, guard });

/** A commit as SQL. Each guard is labelled with what the commit gives when it fails. */
export function commitStatements(commit: Commit, now: number, codec: RowCodec): Statement[] {
  const all: Statement[] = [];
  const id = commit.run?.run.id;
  // Long texts are kept with the run, and go when it does. So a row that may outlast it holds its own.
  const apart = id === undefined ? undefined : new LongTexts(id);
  const json: Stringify = (value) => codec.stringify(value);
  const ofRun: Stringify = (value) => codec.stringify(value, apart);
  if (commit.key !== undefined) {
    const run = commit.run?.run.id ?? null;
    all.push(guarded("duplicate", "INSERT INTO inbox VALUES (?, ?, ?) ON CONFLICT DO NOTHING", commit.key, run, now));
  }
  if (commit.run) {
    addRun(all, commit.run, ofRun, codec);
    addRunParts(all, commit.run, ofRun, codec);
  }
  if (commit.activity?.entries.length) {
    const { run, entries } = commit.activity;
    // The run's row is locked first, so that two processes take their numbers in turn.
    if (!commit.run) all.push(guarded("conflict", "UPDATE runs SET version = version WHERE id = ?", run));
    const next = "SELECT COALESCE(MAX(seq), 0) + 1 FROM activity WHERE run = ?";
    all.push(sql(`INSERT INTO activity VALUES (?, (${next}), ?)`, run, run, json(toActivityRow(entries))));
  }
  for (const { conversation, run, topic, notice, unless } of commit.outbox ?? []) {
    const text = `INSERT INTO outbox (conversation, run, topic, revision, status, attempts, created_at, notice)
      SELECT ?, ?, ?, 1, 'pending', 0, CAST(? AS BIGINT), ?`;
    const values = [conversation, run ?? null, topic ?? null, now, (run === id ? ofRun : json)(notice)];
    const isNews = "WHERE NOT EXISTS (SELECT 1 FROM records WHERE space = ? AND key = ? AND value = ?)";
    if (unless) all.push(sql(`${text} ${isNews}`, ...values, unless.space, unless.key, json(unless.value)));
    else all.push(sql(text, ...values));
  }
  for (const { topic, notice } of commit.rewrites ?? []) {
    const text = "UPDATE outbox SET notice = ?, revision = revision + 1, status = 'pending' WHERE topic = ?";
    all.push(sql(text, ofRun(notice), topic));
  }
  for (const record of commit.records ?? []) all.push(...recordStatements(record, json));
  for (const event of commit.events ?? []) {
    all.push(sql("INSERT INTO events (at, event) VALUES (?, ?)", now, json(event)));
    all.push(sql("DELETE FROM events WHERE id = (SELECT MIN(id) FROM events) AND at < ?", now - EVENTS_KEPT_MS));
    const patterns = patternsOf(event.name);
    const isAwaited = `EXISTS (SELECT 1 FROM listeners WHERE pattern IN (${patterns.map(() => "?")}))`;
    const keep = `INSERT INTO kept_events (at, fresh, event) SELECT CAST(? AS BIGINT), 1, ? WHERE ${isAwaited}`;
    all.push(sql(keep, now, json(event), ...patterns));
  }
  for (const id of commit.handledEvents ?? []) all.push(sql("DELETE FROM events WHERE id = ?", id));
  const files = (commit.blobs ?? []).map((blob) => ({ ...blob, bytes: codec.sealFile(blob.bytes) }));
  for (const { run, hash, bytes } of [...files, ...(apart?.blobs ?? [])]) {
    all.push(sql("INSERT INTO blobs VALUES (?, ?, ?) ON CONFLICT DO NOTHING", run, hash, bytes));
  }
  // Last, because other runs' commits may wait for the same row.
  for (const total of commit.totals ?? []) all.push(addToTotals(total, now));
  return all;
}

function addRun(all: Statement[], { run, base, index }: RunWrite, json: Stringify, codec: RowCodec): void {
  const {
    id,
    workflow,
    inputs,
    trigger,
    workspace: _,
    readable,
    checkout,
    attachments,
    audience,
    reviewers,
    createdAt,
    ...rest
  } = run;
  const progress = json(rest satisfies RunProgress);
  const columns = indexColumns(run, index, codec);
  const indexed = Object.values(columns);
  if ("version" in base) {
    const set = [...Object.keys(columns), "progress"].join(" = ?, ");
    const text = `UPDATE runs SET ${set} = ?, version = version + 1 WHERE id = ? AND version = ?`;
    all.push(guarded("conflict", text, ...indexed, progress, id, base.version));
    if (base.edited) {
      all.push(
        sql("UPDATE runs SET plan_id = ? WHERE id = ?", base.edited.planHash, id),
        ...planStatements(base.edited, run),
      );
    }
    return;
  }
  const workspace = codec.storedPath(run.workspace);
  const start: RunStart = {
    id,
    workflow,
    inputs,
    trigger,
    workspace,
    readable,
    checkout,
    attachments,
    audience,
    reviewers,
    createdAt,
  };
  const count = `INSERT INTO counters VALUES (?, ?)
    ON CONFLICT (workflow) DO UPDATE SET last = excluded.last WHERE counters.last < excluded.last`;
  const insert = `INSERT INTO runs
    (${Object.keys(columns)}, id, workflow, workspace, conversation, plan_id, version, progress, created_at, search)
    VALUES (${indexed.map(() => "?")}, ?, ?, ?, ?, ?, 1, ?, ?, ?)`;
  const findBy = [createdAt, searchTextOf(run, codec.secrets())];
  const conversation = trigger.conversation ?? audience[0] ?? null;
  all.push(
    guarded("conflict", count, workflow, base.number),
    guarded("conflict", insert, ...indexed, id, workflow, workspace, conversation, base.planHash, progress, ...findBy),
    sql("INSERT INTO starts VALUES (?, ?)", id, json(start)),
    ...planStatements(base, run),
  );
}

/** Naming a column rewrites its indexes, so a commit names only those that it changes. */
function indexColumns(run: Run, index: RunWrite["index"], codec: RowCodec): Record<string, SqlValue> {
  const { status, owner, lock, wakeAt } = index ?? {};
  const columns: Record<string, SqlValue> = {};
  if (status !== undefined) {
    columns.status = status;
    columns.ended_at = hasEnded(status) ? (run.finishedAt ?? run.createdAt) : null;
  }
  if (owner !== undefined) columns.owner = owner;
  if (lock !== undefined) columns.lock = lock && codec.storedPath(lock);
  if (wakeAt !== undefined) columns.wake_at = wakeAt;
  return columns;
}

function planStatements({ planHash, planJson, awaited = [] }: FrozenPlan, { id, createdAt }: Run): Statement[] {
  return [
    sql("INSERT INTO plans VALUES (?, ?) ON CONFLICT DO NOTHING", planHash, planJson),
    ...awaited.map((pattern) =>
      sql("INSERT INTO listeners VALUES (?, ?, ?) ON CONFLICT DO NOTHING", id, pattern, createdAt),
    ),
  ];
}

function addRunParts(
  all: Statement[],
  { run: { id, createdAt }, removed, steps, items, attempts, waits }: RunWrite,
  json: Stringify,
  codec: RowCodec,
): void {
  for (const key of removed) {
    all.push(
      sql("DELETE FROM steps WHERE run = ? AND nested = ? AND key = ?", id, Number(isNested(key)), key),
      sql("DELETE FROM map_items WHERE run = ? AND key = ?", id, key),
    );
  }
  for (let at = 0; at < steps.length; at += STEPS_AT_ONCE) {
    all.push(stepsStatement(id, steps.slice(at, at + STEPS_AT_ONCE), json));
  }
  for (const [key, list] of items) all.push(sql("INSERT INTO map_items VALUES (?, ?, ?)", id, key, json(list)));
  for (const attempt of attempts) {
    const { key, round, attempt: number } = attempt.state;
    const text = "INSERT INTO attempts (run, key, round, attempt, data) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING";
    all.push(sql(text, id, key, round, number, json(attempt)));
  }
  for (const wait of waits) {
    const text = `INSERT INTO waits (token, run, kind, open, data) VALUES (?, ?, ?, ?, ?)
      ON CONFLICT (token) DO UPDATE SET open = excluded.open, data = excluded.data`;
    all.push(sql(text, wait.token, id, wait.kind, Number(wait.status === "open"), json(wait)));
    if (wait.kind === "event") all.push(eventWaitStatement(wait, createdAt, codec.secrets()));
  }
}

function stepsStatement(run: string, steps: StepState[], json: Stringify): Statement {
  const values: SqlValue[] = [];
  for (const state of steps) values.push(run, Number(isNested(state.key)), state.key, json(state));
  const text =
    SAVE_STEPS[steps.length] ??
    `INSERT INTO steps VALUES ${steps.map(() => "(?, ?, ?, ?)")}
      ON CONFLICT (run, nested, key) DO UPDATE SET state = excluded.state`;
  SAVE_STEPS[steps.length] = text;
  return { sql: text, values };
}

function eventWaitStatement(wait: EventWait, since: number, secrets: readonly string[]): Statement {
  if (wait.status !== "open") return sql("DELETE FROM event_waits WHERE token = ?", wait.token);
  const { field, value } = indexKeyOf(wait, secrets);
  const text = "INSERT INTO event_waits VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING";
  return sql(text, wait.token, wait.event, field, value, since);
}

function recordStatements({ space, key, value, expiresAt, expected }: RecordWrite, json: Stringify): Statement[] {
  const all: Statement[] = [];
  if (expected === null) {
    all.push(guarded("conflict", "INSERT INTO records VALUES (?, ?, NULL, 'null') ON CONFLICT DO NOTHING", space, key));
  } else if (expected !== undefined) {
    const text = "UPDATE records SET value = value WHERE space = ? AND key = ? AND value = ?";
    all.push(guarded("conflict", text, space, key, json(expected)));
  }
  if (value === undefined) return [...all, sql("DELETE FROM records WHERE space = ? AND key = ?", space, key)];
  const text = `INSERT INTO records VALUES (?, ?, ?, ?)
    ON CONFLICT (space, key) DO UPDATE SET expires_at = excluded.expires_at, value = excluded.value`;
  return [...all, sql(text, space, key, expiresAt ?? null, json(value))];
}
