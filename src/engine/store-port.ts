import type { Activity } from "../core/activity.js";
import type { HookEvent } from "../core/hook-event.js";
import type { OutboxMessage, Rewrite } from "../core/notice.js";
import type { MapItems, Run, RunStatus } from "../core/state.js";
import type { Attempt, RunState, StepState } from "../core/step-state.js";
import type { RecordWrite } from "../core/task.js";
import type { EventWait, Gate, StoredEvent, Wait } from "../core/wait.js";
import type { Json, Plan } from "../definition/plan.js";
import type { PrunedRun } from "./pruned-run.js";
import type { DailyTotal, Total } from "./usage-totals.js";

/** What the store keeps beside a run, so that runs can be found and fenced. */
export interface RunIndex {
  status: RunStatus;
  /** The worker that holds the lease. */
  owner: string | null;
  /** The workspace, while the run holds it. No two runs share one. */
  lock: string | null;
  wakeAt: number | null;
}

export interface RunHeader {
  run: Run;
  /** Rises with every commit, a change of lease included, so a former holder's late results are rejected. */
  version: number;
  owner: string | null;
  planHash: string;
}

export interface StoredRun extends RunHeader, RunState {}

export interface Renaming {
  from: string;
  to: string;
  /** The workspaces that move with it. */
  folders: [from: string, to: string][];
  /** The beginnings of the names of its record spaces. */
  spaces: [from: string, to: string][];
}

export interface FrozenPlan {
  planHash: string;
  planJson: string;
  /** The events that it may wait for. */
  awaited?: string[];
}

export interface RunWrite {
  run: Run;
  /** The version that was read, with its plan if that is another now; or a new run's number and plan. */
  base: { version: number; edited?: FrozenPlan } | ({ number: number } & FrozenPlan);
  /** What has changed of it, which for a new run is all. */
  index?: Partial<RunIndex>;
  steps: StepState[];
  items: [key: string, items: MapItems][];
  /** Keys whose state and items go, before the rest is written. */
  removed: string[];
  attempts: Attempt[];
  /** Those that have a card or park the run, as they now stand. */
  waits: Wait[];
}

export interface Blob {
  run: string;
  hash: string;
  bytes: Uint8Array;
}

/** What a caller has committed together with its command, or on its own. */
export interface ExtraWrites {
  /** Names the incoming event. A key that was committed before makes the whole commit a duplicate. */
  key?: string;
  outbox?: OutboxMessage[];
  rewrites?: Rewrite[];
  records?: RecordWrite[];
  events?: HookEvent[];
  /** Ids of stored events that have been dealt with. */
  handledEvents?: number[];
}

export interface Commit extends ExtraWrites {
  run?: RunWrite;
  blobs?: Blob[];
  activity?: { run: string; entries: Activity[] };
  /** Added to the totals of the day. */
  totals?: Total[];
}

/** Entries that were stored together share their `seq`, which rises within a run. A page never parts them. */
export type LoggedActivity = Activity & { seq: number };

/** A conflict is a stale version, a taken run number or lock, or a record that is not as expected. */
export type Committed = "committed" | "duplicate" | "conflict";

/** A problem with the store that the person running Cuegate has to solve. Its message says how. */
export class StoreError extends Error {}

/** With no bot to handle them events would pile up, so each new one displaces one that has waited this long. */
export const EVENTS_KEPT_MS = 7 * 24 * 60 * 60_000;

export interface DeliveryState {
  status: "pending" | "sent" | "failed";
  attempts: number;
  error?: string;
  /** The presenter's own record of what it has sent, such as message ids. It outlasts rewrites. */
  receipt?: Json;
}

export interface OutboxEntry extends OutboxMessage, DeliveryState {
  id: number;
  /** Rises with each rewrite. */
  revision: number;
  createdAt: number;
}

export interface RunQuery {
  workflow?: string;
  statuses?: RunStatus[];
  conversation?: string;
  workspace?: string;
  /** Words that are all in its id, its starter's name, its inputs or its message, in any case. */
  text?: string;
  /** Admitted at or after `since`, and before `until`. */
  since?: number;
  until?: number;
  /** Only runs admitted before the one with this id, for paging. */
  before?: string;
  limit: number;
}

export interface RecordQuery {
  after?: string;
  before?: string;
  descending?: boolean;
  limit?: number;
}

/** Data only: every rule about what may follow what lives in the scheduler and the engine. */
export interface Store {
  /** All or nothing, and on disk when it resolves. Commits that are ready together share one transaction. */
  commit(commit: Commit): Promise<Committed>;
  /** Whether an inbox key has been committed, and with which run. */
  seen(key: string): Promise<{ run?: string } | undefined>;

  header(id: string): Promise<RunHeader | undefined>;
  /** In no order, with only excerpts of long texts. */
  headers(ids: string[]): Promise<RunHeader[]>;
  /**
   * An outline has no map items, no steps inside maps and child workflows, and only excerpts of steps' long texts.
   * `top-level` has the texts whole, and also the inner steps that have failed.
   */
  load(id: string, detail?: "outline" | "top-level"): Promise<StoredRun | undefined>;
  plan(hash: string): Promise<Plan | undefined>;
  /** Newest first, with only excerpts of long texts. */
  runs(query: RunQuery): Promise<RunHeader[]>;
  /** The newest run of each workflow. */
  latestRuns(): Promise<Run[]>;
  countRuns(): Promise<{ workflow: string; status: RunStatus; count: number }[]>;
  countWaiting(): Promise<{ openGates: number; undelivered: { pending: number; failed: number } }>;
  attempts(id: string, key?: string): Promise<Attempt[]>;
  /** The entries of the `limit` commits after the one numbered `after`. */
  activity(run: string, page: { after: number; limit: number }): Promise<LoggedActivity[]>;
  /** The `seq` of the newest entry, or 0. */
  lastActivity(run: string): Promise<number>;
  /** One step, with its long values cut as in an outline. */
  step(run: string, key: string): Promise<StepState | undefined>;
  /** The keys of the steps inside a map or a child workflow, in no order. */
  innerKeys(run: string, under: string, status?: StepState["status"]): Promise<string[]>;
  /** Some of those steps, whole. */
  innerSteps(run: string, keys: string[]): Promise<StepState[]>;
  mapItems(run: string, key: string): Promise<MapItems | undefined>;
  wait(token: string): Promise<Wait | undefined>;
  /** Oldest first. Without a run, those of all runs. */
  openWaits(query: { run: string } | { limit: number }): Promise<Wait[]>;
  /** Oldest first: the open questions and requests of all runs' agents. */
  agentRequests(limit: number): Promise<Wait[]>;
  /** Every stored wait of a run, open or not, oldest first. */
  waitsOf(run: string): Promise<Wait[]>;
  gate(token: string): Promise<Gate | undefined>;
  /** Oldest first. Without a run, the open gates of all runs. */
  gates(query: { run: string } | { limit: number }): Promise<Gate[]>;
  blob(run: string, hash: string): Promise<Uint8Array | undefined>;

  /** What admitting a run depends on. */
  admission(workflow: string, workspace: string): Promise<{ lastNumber: number; holder?: string; queued: number }>;
  /** The oldest run that is queued for a workspace, once no run holds it. */
  nextInLine(workspace: string): Promise<string | undefined>;
  /** Running runs that no live worker holds, runs whose time has come, and queued runs next in line for a free workspace. */
  unattended(now: number): Promise<{ runs: string[]; nextWakeAt?: number }>;
  /** Raises a run's version, which makes its holder pause and read it again. */
  nudge(id: string): Promise<void>;

  /** Registers this process as a worker, until the store closes or the process dies. */
  enlist(): Promise<string>;
  isAlive(worker: string): Promise<boolean>;
  /** Takes a named lock until the store closes or the process dies. False when someone else has it. */
  hold(name: string): Promise<boolean>;
  isHeld(name: string): Promise<boolean>;
  /** Calls the listener soon after another process commits. */
  watch(listener: () => void): () => void;

  /** The conversations that have pending outbox messages. */
  pendingConversations(): Promise<string[]>;
  /** Oldest first. */
  outbox(query: {
    conversation?: string;
    run?: string;
    topic?: string;
    topics?: string[];
    /** Only what the chat has worded itself, such as the answer to a command. */
    isReply?: true;
    status?: DeliveryState["status"];
    limit?: number;
  }): Promise<OutboxEntry[]>;
  /** Records a try at delivery. An entry that was rewritten since `revision` keeps the receipt and stays pending. */
  settle(entry: { id: number; revision: number }, state: DeliveryState): Promise<void>;
  /** Readdresses runs, their waits for events and outbox messages when a conversation gets a new id. Its topics move too. */
  moveConversation(from: string, to: string): Promise<void>;

  record(space: string, key: string): Promise<Json | undefined>;
  /** In key order. */
  records(space: string, query?: RecordQuery): Promise<{ key: string; value: Json }[]>;
  clearRecords(space: string, query?: { before: string }): Promise<void>;
  /** Events that were kept since some run might wait for them, oldest first. `after` is an id. */
  keptEvents(query: { since: number; until: number; after: number; limit: number }): Promise<StoredEvent[]>;
  /** Those of them that have not been brought to the open waits yet. */
  freshEvents(limit: number): Promise<StoredEvent[]>;
  markPassedOn(ids: number[]): Promise<void>;
  /** One of the runs that were under way at that time, and have a `wait` step for one of the patterns. */
  runListeningFor(patterns: string[], time: number): Promise<string | undefined>;
  /** The open waits on one of the patterns, of runs begun by `storedAt`, whose indexed field has one of its values. */
  eventWaits(patterns: string[], valuesOf: (field: string) => string[], storedAt: number): Promise<EventWait[]>;
  /** Stored events that nobody has handled, oldest first. */
  events(limit: number): Promise<{ id: number; event: HookEvent }[]>;

  /** False, with nothing changed, if one of its runs is queued or running. */
  renameWorkflow(renaming: Renaming): Promise<boolean>;
  /** The totals of each day from this one on, oldest first. */
  totals(firstDay: string): Promise<DailyTotal[]>;
  /** What is kept of a run that has left the history. Nothing is, unless someone decided or ended it. */
  prunedRun(id: string): Promise<PrunedRun | undefined>;

  /** Every workflow that has had a run. */
  workflowsRun(): Promise<string[]>;
  /**
   * Drops some of a workflow's runs that ended by `endedBy` and are not among the last `keep` to end, unless they have
   * messages still to send. Gives those that it dropped, and whether there may be more.
   */
  pruneRuns(workflow: string, rule: { keep: number; endedBy: number }): Promise<{ runs: Run[]; hasMore: boolean }>;
  /** Drops expired records, plans that no run has, and inbox keys and delivered replies from before `cutoff`. */
  pruneAged(now: number, cutoff: number): Promise<void>;
  backup(file: string): Promise<void>;
  close(): Promise<void>;
}
