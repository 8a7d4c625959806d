import type { Chat } from "../chat/platform-port.js";
import type { Actor } from "../core/state.js";
import type { Json } from "../definition/plan.js";
import type { Answer, Command } from "../engine/command.js";
import type { LoggedActivity, WatchOptions } from "../operations/activity.js";
import type { ExtraWrites, InterfaceServices } from "../operations/operations-port.js";
import type { CallerRunView } from "../operations/run-view.js";
import type { Triggers } from "../triggers/triggers-port.js";

/** The commands and views of an embedding program. They go through the operations, as every interface's do. */
export interface LibraryEngine {
  /** Resolves once the command is on disk. A refusal is a value. */
  send(command: Command, writes?: ExtraWrites): Promise<Answer>;
  view(run: string, detail?: "outline"): Promise<CallerRunView | undefined>;
  /** Resolves when the run ends or waits. Rejects with a `RefusedError` when there is no such run. */
  follow(run: string, signal?: AbortSignal): Promise<CallerRunView>;
  /** A page of a run's log, from the entries after the `seq` of `after`. */
  activity(run: string, after?: number, limit?: number): Promise<LoggedActivity[]>;
  /** A run's log as it is written, until the signal aborts. */
  watch(run: string, options: WatchOptions): AsyncIterable<LoggedActivity>;
  /** Stops executing steps, while chat goes on delivering what they said. */
  close(graceMs?: number): Promise<void>;
}

/** Whom a program starts a run for. */
export interface RunOrigin {
  /** Where it reports, such as `telegram:-100123`. Without one, its gates go to the admins. */
  conversation?: string;
  /** The run is theirs, and has their rights. Without one it has the operator's. */
  user?: string | Pick<Actor, "id" | "name">;
}

/** One Cuegate: what `createCuegate` gives, and what every adapter is handed. */
export interface Cuegate extends InterfaceServices {
  readonly engine: LibraryEngine;
  readonly chat: Chat;
  readonly triggers: Triggers;
  /** Takes up runs, and starts schedules, hooks and delivery. Only one process of a home may. */
  start(): Promise<void>;
  /** Resolves at the run's next stop. Rejects with a `RefusedError` when it cannot start. */
  run(workflow: string, inputs?: Record<string, Json>, origin?: RunOrigin): Promise<CallerRunView>;
  emit: Triggers["emit"];
  /** Lets steps in flight finish for a moment, and leaves the rest resumable. */
  close(): Promise<void>;
}
