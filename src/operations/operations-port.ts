import type { Config } from "../config/config.js";
import type { HookEvent } from "../core/hook-event.js";
import type { OutboxMessage } from "../core/notice.js";
import type { Snapshot } from "../core/state.js";
import type { Catalog, ListScope, WorkflowEntry } from "../definition/catalog-port.js";
import type { Answer, Refusal } from "../engine/command.js";
import type { Engine } from "../engine/engine-port.js";
import type { Committed, ExtraWrites } from "../engine/store-port.js";
import type { Knowledge } from "../knowledge/knowledge-port.js";
import type { Log } from "../system/log.js";
import type { LoggedActivity, WatchOptions } from "./activity.js";
import type { Administration } from "./administration.js";
import type { Intent } from "./authorize.js";
import type { Caller, Identity } from "./caller.js";
import type { StartToCheck } from "./check-start.js";
import type { Request } from "./commands.js";
import type { StoredFile } from "./files.js";
import type { Records } from "./records.js";
import type { RunQueries } from "./run-queries.js";
import type { ScheduleOperations } from "./schedules.js";
import type { Workflow } from "./workflows.js";

export { EVENTS_KEPT_MS, StoreError } from "../engine/store-port.js";
export type { ExtraWrites };

/** All that an interface is handed. It has no store and no engine: those are behind `operations`. */
export interface InterfaceServices {
  /** Read it at each use: it follows edits of the file. */
  readonly config: Config;
  readonly catalog: Catalog;
  readonly operations: Operations;
  readonly log: Log;
}

/** What one caller can do. Each call is authorized afresh, and what it tells of runs and knowledge holds no secret. */
export interface CallerOperations extends RunQueries, ScheduleOperations {
  identify(): Promise<Identity>;
  /** Why they may not, if they may not. Commands and queries ask this themselves. */
  authorize(...intent: Intent): Promise<Refusal | undefined>;
  /** Resolves once the command and the writes are on disk together. A refusal commits neither. */
  send(request: Request, writes?: ExtraWrites): Promise<Answer>;
  /** Why a start would be refused, for one that is to be sent later. */
  checkStart(start: StartToCheck): Promise<Refusal | undefined>;
  resend(run: string): Promise<{ queued: number } | Refusal>;
  /** The run's log as it is written. It ends at the signal, with all that is stored by then. */
  watch(run: string, options: WatchOptions): AsyncIterable<LoggedActivity>;
  file(run: string, hash: string): Promise<StoredFile | undefined>;
  fileText(run: string, file: Snapshot): Promise<string>;
  /** The workflows that they may start, with those that are disabled or broken. Only what people read of one is blanked. */
  workflows(scope?: ListScope): Promise<Workflow[]>;
  workflow(name: string): Promise<WorkflowEntry | Refusal>;
  /** These two reject with a `RefusedError` for a caller who may not use them. */
  readonly knowledge: Pick<Knowledge, "search" | "read" | "browse" | "collections">;
  readonly admin: Administration;
}

/** The one layer between every interface and the engine and store. */
export interface Operations
  extends Pick<Engine, "onChange" | "admins" | "missing" | "reconcile" | "wake" | "filterEvents"> {
  as(caller: Caller): CallerOperations;
  /** Gives the standing of someone who has just spoken, and notes what their platform said of them. */
  meet(caller: Caller): Promise<Identity>;
  /** A person who is not there to ask, with what their platform last said of them. */
  absentCaller(person: string): Promise<Caller>;
  /** Asked just before each send. False once the person whom it is for has lost their access. */
  mayReceive(message: OutboxMessage): Promise<boolean>;

  /** Plain data with no secret in it, for what reaches an interface by another way: a file, or an error. */
  withoutSecrets<Value>(value: Value): Value;

  /** An interface's own state. */
  readonly records: Records;
  /** Commits what goes with no command: a reply, a record, an event. */
  commit(writes: ExtraWrites): Promise<Committed>;
  /** Whether an inbox key has been committed. */
  hasSeen(key: string): Promise<boolean>;
  /** Stored events that nobody has handled, oldest first. */
  pendingEvents(limit: number): Promise<{ id: number; event: HookEvent }[]>;
  /** Whether a run that was under way when the event came has a `wait` step for its name. */
  isAwaited(event: HookEvent): Promise<boolean>;
  /** Calls the listener after this process has queued messages again. */
  onResend(listener: () => void): void;
}
