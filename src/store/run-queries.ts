import type { Attempt, Gate, MapItems, Run, RunStatus, StepState } from "../core/state.js";
import type { Plan } from "../definition/plan.js";
import type { RunHeader, RunQuery, Store, StoredRun } from "../engine/store-port.js";
import type { Database } from "./database.js";
import { COUNT, where } from "./where.js";

interface RunRow {
  start: string;
  progress: string;
  version: number;
  owner: string | null;
  plan_hash: string;
}

const RUNS = "SELECT start, progress, version, owner, plan_hash FROM runs JOIN starts ON starts.run = runs.id";

type RunQueries = Pick<
  Store,
  | "header"
  | "load"
  | "plan"
  | "runs"
  | "latestRuns"
  | "countRuns"
  | "attempts"
  | "gate"
  | "gates"
  | "blob"
  | "admission"
  | "nextInLine"
  | "unattended"
>;

export function runQueries(database: Database): RunQueries {
  const parsed = async <T>(text: string, ...values: (string | number)[]): Promise<T[]> =>
    (await database.all<{ data: string }>(text, ...values)).map(({ data }) => JSON.parse(data));

  return {
    header: async (id) => (await database.all<RunRow>(`${RUNS} WHERE id = ?`, id)).map(toHeader)[0],
    load: (id, detail) => load(database, id, detail),
    plan: async (hash) => (await parsed<Plan>("SELECT plan AS data FROM plans WHERE hash = ?", hash))[0],
    runs: (query) => findRuns(database, query),
    async latestRuns(): Promise<Run[]> {
      const newest = "SELECT (SELECT MAX(seq) FROM runs WHERE runs.workflow = counters.workflow) FROM counters";
      return (await database.all<RunRow>(`${RUNS} WHERE seq IN (${newest})`)).map((row) => toHeader(row).run);
    },
    countRuns: () =>
      database.all<{ workflow: string; status: RunStatus; count: number }>(
        "SELECT workflow, status, COUNT(*) AS count FROM runs GROUP BY workflow, status",
      ),
    attempts: (id, key) =>
      key === undefined
        ? parsed<Attempt>("SELECT data FROM attempts WHERE run = ? ORDER BY seq", id)
        : parsed<Attempt>("SELECT data FROM attempts WHERE run = ? AND key = ? ORDER BY seq", id, key),
    gate: async (token) => (await parsed<Gate>("SELECT data FROM gates WHERE token = ?", token))[0],
    gates: (query) =>
      "run" in query
        ? parsed<Gate>("SELECT data FROM gates WHERE run = ? ORDER BY seq", query.run)
        : parsed<Gate>(`SELECT data FROM gates WHERE open = 1 ORDER BY seq LIMIT ${COUNT}`, query.limit),
    async blob(run, hash) {
      const [row] = await database.all<{ bytes: Uint8Array }>(
        "SELECT bytes FROM blobs WHERE run = ? AND hash = ?",
        run,
        hash,
      );
      return row?.bytes;
    },
    async admission(workflow, workspace) {
      const [row] = await database.all<{ last: number | null; holder: string | null; queued: number }>(
        `SELECT (SELECT last FROM counters WHERE workflow = ?) AS last, (SELECT id FROM runs WHERE lock = ?) AS holder,
          (SELECT COUNT(*) FROM runs WHERE status = 'queued' AND workspace = ?) AS queued`,
        workflow,
        workspace,
        workspace,
      );
      return { lastNumber: row?.last ?? 0, holder: row?.holder ?? undefined, queued: row?.queued ?? 0 };
    },
    async nextInLine(workspace) {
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

function toHeader({ start, progress, version, owner, plan_hash: planHash }: RunRow): RunHeader {
  return { run: Object.assign(JSON.parse(start), JSON.parse(progress)), version, owner, planHash };
}

/** One statement, so that the run and its steps come from the same moment. */
async function load(database: Database, id: string, detail?: "outline"): Promise<StoredRun | undefined> {
  const part = (name: string, key: string, data: string): string =>
    `SELECT '${name}', ${key}, ${data}, NULL, NULL, NULL`;
  const isWhole = Number(detail !== "outline");
  const rows = await database.all<RunRow & { part: string }>(
    `SELECT 'run' AS part, start, progress, version, owner, plan_hash FROM runs JOIN starts ON starts.run = runs.id WHERE id = ?
    UNION ALL ${part("step", "key", "state")} FROM steps WHERE run = ? AND nested <= ?
    UNION ALL ${part("items", "key", "items")} FROM map_items WHERE run = ? AND ? = 1`,
    id,
    id,
    isWhole,
    id,
    isWhole,
  );
  const steps = new Map<string, StepState>();
  const items = new Map<string, MapItems>();
  let header: RunHeader | undefined;
  for (const row of rows) {
    if (row.part === "run") header = toHeader(row);
    else (row.part === "step" ? steps : items).set(row.start, JSON.parse(row.progress));
  }
  return header && { ...header, steps, items };
}

async function findRuns(database: Database, query: RunQuery): Promise<RunHeader[]> {
  const { statuses } = query;
  if (statuses?.length === 0) return [];
  const [conditions, values] = where({
    "workflow = ?": query.workflow,
    "conversation = ?": query.conversation,
    "workspace = ?": query.workspace,
    "seq < (SELECT seq FROM runs WHERE id = ?)": query.before,
    [`status IN (${statuses?.map(() => "?")})`]: statuses,
  });
  const page = `SELECT seq FROM runs ${conditions} ORDER BY seq DESC LIMIT ${COUNT}`;
  const text = `${RUNS} WHERE seq IN (${page}) ORDER BY seq DESC`;
  return (await database.all<RunRow>(text, ...values, query.limit)).map(toHeader);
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
