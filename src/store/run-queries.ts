import type { MapItems, Run, RunProgress, RunStart, RunStatus } from "../core/state.js";
import type { Attempt, StepState } from "../core/step-state.js";
import type { LoggedActivity, RunHeader, RunQuery, Store, StoredRun } from "../engine/store-port.js";
import { type ActivityRow, fromActivityRow } from "./activity-rows.js";
import type { Database } from "./database.js";
import type { RowCodec } from "./row-codec.js";
import { foldForSearch } from "./search-text.js";
import type { ReadBlob } from "./stored-json.js";
import { LIST, where } from "./where.js";

export interface RunRow {
  start: string;
  progress: string;
  version: number;
  owner: string | null;
  plan_id: string;
}

export const RUNS = "SELECT start, progress, version, owner, plan_id FROM runs JOIN starts ON starts.run = runs.id";

type RunQueries = Pick<
  Store,
  | "header"
  | "headers"
  | "load"
  | "plan"
  | "runs"
  | "latestRuns"
  | "countRuns"
  | "attempts"
  | "activity"
  | "lastActivity"
  | "blob"
  | "admission"
  | "nextInLine"
  | "unattended"
>;

export function runQueries(database: Database, codec: RowCodec): RunQueries {
  const listed = (rows: RunRow[]): Promise<RunHeader[]> => Promise.all(rows.map((row) => toHeader(row, codec)));

  return {
    async header(id) {
      const [row] = await database.all<RunRow>(`${RUNS} WHERE id = ?`, id);
      return row && toHeader(row, codec, codec.blobsOf(id));
    },
    headers: async (ids) =>
      listed(await database.all<RunRow>(`${RUNS} WHERE id IN ${LIST[database.dialect]}`, JSON.stringify(ids))),
    load: (id, detail) => load(database, codec, id, detail),
    async plan(hash) {
      const [row] = await database.all<{ plan: string }>("SELECT plan FROM plans WHERE hash = ?", hash);
      return row && JSON.parse(row.plan);
    },
    runs: async (query) => listed(await findRuns(database, codec, query)),
    async latestRuns(): Promise<Run[]> {
      const newest = "SELECT (SELECT MAX(seq) FROM runs WHERE runs.workflow = counters.workflow) FROM counters";
      return (await listed(await database.all<RunRow>(`${RUNS} WHERE seq IN (${newest})`))).map(({ run }) => run);
    },
    countRuns: () =>
      database.all<{ workflow: string; status: RunStatus; count: number }>(
        "SELECT workflow, status, COUNT(*) AS count FROM runs GROUP BY workflow, status",
      ),
    async attempts(id, key) {
      const [conditions, values] = where({ "run = ?": id, "key = ?": key });
      const rows = await database.all<{ data: string }>(
        `SELECT data FROM attempts ${conditions} ORDER BY seq`,
        ...values,
      );
      const blobs = codec.blobsOf(id);
      return Promise.all(rows.map(({ data }) => codec.parse<Attempt>(data, blobs)));
    },
    async activity(run, { after, limit }) {
      const text = `SELECT seq, entries FROM activity WHERE run = ? AND seq > ? ORDER BY seq LIMIT ?`;
      const logged: LoggedActivity[] = [];
      for (const { seq, entries } of await database.all<{ seq: number; entries: string }>(text, run, after, limit)) {
        for (const entry of fromActivityRow(await codec.parse<ActivityRow>(entries))) logged.push({ ...entry, seq });
      }
      return logged;
    },
    async lastActivity(run) {
      const [row] = await database.all<{ seq: number | null }>(
        "SELECT MAX(seq) AS seq FROM activity WHERE run = ?",
        run,
      );
      return row?.seq ?? 0;
    },
    blob: (run, hash) => codec.blob(run, hash),
    async admission(workflow, folder) {
      const workspace = codec.storedPath(folder);
      const [row] = await database.all<{ last: number | null; holder: string | null; queued: number }>(
        `SELECT (SELECT last FROM counters WHERE workflow = ?) AS last, (SELECT id FROM runs WHERE lock = ?) AS holder,
          (SELECT COUNT(*) FROM runs WHERE status = 'queued' AND workspace = ?) AS queued`,
        workflow,
        workspace,
        workspace,
      );
      return { lastNumber: row?.last ?? 0, holder: row?.holder ?? undefined, queued: row?.queued ?? 0 };
    },
    async nextInLine(folder) {
      const workspace = codec.storedPath(folder);
      const [row] = await database.all<{ id: string }>(
        `SELECT id FROM runs WHERE status = 'queued' AND workspace = ? AND NOT EXISTS (SELECT 1 FROM runs WHERE lock = ?)
          ORDER BY seq LIMIT 1`,
        workspace,
        workspace,
      );
      return row?.id;
    },
    unattended: (now) => findUnattended(database, now),
  };
}

export async function toHeader(row: RunRow, codec: RowCodec, blobs?: ReadBlob): Promise<RunHeader> {
  const start = await codec.parse<RunStart>(row.start, blobs);
  const progress = await codec.parse<RunProgress>(row.progress, blobs);
  const run = Object.assign(start, progress, { workspace: codec.realPath(start.workspace) });
  if (run.received) run.attachments = [...run.attachments, ...run.received];
  if (run.addedInputs) run.inputs = { ...run.inputs, ...run.addedInputs };
  return { run, version: row.version, owner: row.owner, planHash: row.plan_id };
}

const RUN_ROW = `SELECT 'run' AS part, start, progress, version, owner, plan_id FROM runs JOIN starts ON starts.run = runs.id WHERE id = ?`;
const STEP_ROWS = "SELECT 'step', key, state, NULL, NULL, NULL FROM steps WHERE run = ?";
const ITEM_ROWS = "SELECT 'items', key, items, NULL, NULL, NULL FROM map_items WHERE run = ?";
const LOADS = {
  whole: [RUN_ROW, STEP_ROWS, ITEM_ROWS],
  // The pattern may also match in a step's outputs, which costs a row too many and no more.
  "top-level": [RUN_ROW, `${STEP_ROWS} AND (nested = 0 OR state LIKE '%"status":"failed"%')`],
  outline: [RUN_ROW, `${STEP_ROWS} AND nested = 0`],
};

/** One statement, so that the run and its steps come from the same moment. */
async function load(
  database: Database,
  codec: RowCodec,
  id: string,
  detail: keyof typeof LOADS = "whole",
): Promise<StoredRun | undefined> {
  const parts = LOADS[detail];
  const rows = await database.all<RunRow & { part: string }>(parts.join(" UNION ALL "), ...parts.map(() => id));
  const steps = new Map<string, StepState>();
  const items = new Map<string, MapItems>();
  let header: RunHeader | undefined;
  const blobs = codec.blobsOf(id);
  for (const row of rows) {
    if (row.part === "run") header = await toHeader(row, codec, blobs);
    else if (row.part === "step")
      steps.set(row.start, await codec.parse(row.progress, detail === "outline" ? undefined : blobs));
    else items.set(row.start, await codec.parse(row.progress, blobs));
  }
  return header && { ...header, steps, items };
}

const MAX_SEARCH_WORDS = 8;

async function findRuns(database: Database, codec: RowCodec, query: RunQuery): Promise<RunRow[]> {
  const { statuses } = query;
  if (statuses?.length === 0) return [];
  const words = foldForSearch(query.text ?? "")
    .match(/\S+/g)
    ?.slice(0, MAX_SEARCH_WORDS);
  const patterns = words?.map((word) => `%${word.replace(/[%_!]/g, "!$&")}%`);
  const [conditions, values] = where({
    [`(${patterns?.map(() => "search LIKE ? ESCAPE '!'").join(" AND ")})`]: patterns,
    "created_at >= ?": query.since,
    "created_at < ?": query.until,
    "workflow = ?": query.workflow,
    "conversation = ?": query.conversation,
    "workspace = ?": query.workspace && codec.storedPath(query.workspace),
    "seq < (SELECT seq FROM runs WHERE id = ?)": query.before,
    [`status IN (${statuses?.map(() => "?")})`]: statuses,
  });
  const page = `SELECT seq FROM runs ${conditions} ORDER BY seq DESC LIMIT ?`;
  const text = `${RUNS} WHERE seq IN (${page}) ORDER BY seq DESC`;
  return database.all<RunRow>(text, ...values, query.limit);
}

/** A long backlog of deadlines is worked off in helpings of this size. */
const DUE_AT_ONCE = 200;

async function findUnattended(database: Database, now: number): Promise<{ runs: string[]; nextWakeAt?: number }> {
  // On PostgreSQL a run that waits for a worker has a job, so a backlog is not walked.
  const held = database.dialect === "postgres" ? "AND owner IS NOT NULL" : "";
  const running = await database.all<{ id: string; owner: string | null }>(
    `SELECT id, owner FROM runs WHERE status = 'running' ${held} ORDER BY seq`,
  );
  const alive = new Set<string | null>();
  for (const owner of new Set(running.map((row) => row.owner))) {
    if (owner !== null && (await database.isAlive(owner))) alive.add(owner);
  }
  const others = await database.all<{ id: string }>(
    `SELECT id FROM (SELECT id FROM runs WHERE wake_at <= ? ORDER BY wake_at LIMIT ${DUE_AT_ONCE}) AS due
    UNION ALL SELECT id FROM runs WHERE seq IN (
      SELECT first FROM (SELECT workspace, MIN(seq) AS first FROM runs WHERE status = 'queued' GROUP BY workspace) AS queues
      WHERE NOT EXISTS (SELECT 1 FROM runs WHERE lock = queues.workspace))`,
    now,
  );
  const [next] = await database.all<{ at: number | null }>(
    "SELECT MIN(wake_at) AS at FROM runs WHERE wake_at IS NOT NULL",
  );
  const runs = [...running.filter(({ owner }) => !alive.has(owner)), ...others].map(({ id }) => id);
  return { runs: [...new Set(runs)], nextWakeAt: next?.at ?? undefined };
}
