import type { Chat } from "../chat/platform-port.js";
import type { Json } from "../definition/plan.js";
import type { RunView } from "../engine/engine-port.js";
import type { Triggers } from "../triggers/triggers-port.js";
import type { Services } from "./services-port.js";

/** One Cuegate: what `createCuegate` gives, and what every adapter is handed. */
export interface Cuegate extends Services {
  readonly chat: Chat;
  readonly triggers: Triggers;
  /** Takes up runs, and starts schedules, hooks and delivery. Only one process of a home may. */
  start(): Promise<void>;
  /** Resolves at the run's next stop. Rejects with a `RefusedError` when it cannot start. */
  run(workflow: string, inputs?: Record<string, Json>): Promise<RunView>;
  emit: Triggers["emit"];
  /** Lets steps in flight finish for a moment, and leaves the rest resumable. */
  close(): Promise<void>;
}
