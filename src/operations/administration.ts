import type { Run, RunStatus } from "../core/state.js";
import type { Wait } from "../core/wait.js";
import type { WorkflowSummary } from "../definition/catalog-port.js";
import type { Refusal } from "../engine/command.js";
import { decisionsIn, type PastDecision, type PrunedRun } from "../engine/pruned-run.js";
import { RecordSpace } from "../engine/record-space.js";
import type { Backend, Renamed } from "./backend.js";
import { listPeople, type Person, unpair } from "./people.js";
import { withTheirRepos } from "./repos.js";
import type { WorkflowTests } from "./tests-port.js";
import { type UsageReport, usageSince } from "./usage.js";

/** What a hook, an event trigger, a webhook or a schedule did about one event, call or slot. */
export interface HookLogEntry {
  /** ISO 8601. */
  time: string;
  event: string;
  /** The hook's name, or the workflow whose trigger it is. Empty when nothing listened. */
  hook: string;
  outcome: "fired" | "skipped" | "failed";
  detail: string;
  run?: string;
}

/** Its keys sort by time. */
export const HOOK_LOG = new RecordSpace<HookLogEntry>("hook-log");

export interface Counts {
  runs: { workflow: string; status: RunStatus; count: number }[];
  openGates: number;
  undelivered: { pending: number; failed: number };
}

/** What only an admin may do. */
export interface Administration extends WorkflowTests {
  /** False when there is no such workflow. */
  setEnabled(workflow: string, enabled: boolean): Promise<boolean>;
  /** Every workflow in brief, which costs a short command far less than their plans. */
  summaries(): Promise<(WorkflowSummary & { enabled: boolean })[]>;
  /** The newest run of each workflow. */
  latestRuns(): Promise<Run[]>;
  people(): Promise<Person[]>;
  /** Withdraws a pairing. False when there is none. */
  unpair(person: string): Promise<boolean>;
  /** Newest first. */
  hookLog(limit: number): Promise<HookLogEntry[]>;
  counts(): Promise<Counts>;
  /** From the start of the day, in UTC, that holds this time. Runs that have left the history still count. */
  usage(since: number): Promise<UsageReport>;
  /** Who decided what in a run that has left the history. */
  prunedRun(id: string): Promise<PrunedRun | undefined>;
  /** Gives a workflow another name, with its runs, workspaces, sessions, schedules and switch. */
  rename(from: string, to: string): Promise<Renamed | Refusal>;
  /** The same of a run that is still in it. */
  decisions(run: string): Promise<PastDecision[]>;
  /** The open questions and requests of all runs' agents, oldest first. */
  agentRequests(limit: number): Promise<Wait[]>;
  wait(token: string): Promise<Wait | undefined>;
  backUp(file: string): Promise<void>;
}

export function administration(backend: Backend): Administration {
  const { engine, store, records } = backend;
  return {
    setEnabled: (workflow, enabled) => engine.setEnabled(workflow, enabled),
    summaries: async () =>
      (await engine.summaries()).map((one) => ({
        ...one,
        plan: one.plan && withTheirRepos(backend, { isAdmin: true, isAllowed: true }, one.plan),
      })),
    latestRuns: () => store.latestRuns(),
    people: () => listPeople(backend),
    unpair: (person) => unpair(backend, person),
    hookLog: async (limit) => (await records.list(HOOK_LOG, { descending: true, limit })).map(({ value }) => value),
    counts: async () => ({ runs: await store.countRuns(), ...(await store.countWaiting()) }),
    usage: (since) => usageSince(backend, since),
    prunedRun: (id) => store.prunedRun(id),
    test: async (request) => (await backend.openTests()).test(request),
    caseFrom: async (run) => (await backend.openTests()).caseFrom(run),
    rename: backend.rename,
    decisions: async (run) => decisionsIn(await store.waitsOf(run)),
    agentRequests: (limit) => store.agentRequests(limit),
    wait: (token) => store.wait(token),
    backUp: (file) => store.backup(file),
  };
}
