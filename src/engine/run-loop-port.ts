import type { Objection, RunEvent } from "../core/event.js";
import type { Run } from "../core/state.js";
import type { Wait } from "../core/wait.js";
import type { Plan } from "../definition/plan.js";
import type { ActivityBuffer } from "./activity-buffer.js";
import type { EngineOptions } from "./engine-options.js";
import type { Publish } from "./engine-port.js";
import type { ParkedRuns } from "./parked-runs.js";
import type { Plans } from "./plans.js";
import type { Slots } from "./slots.js";
import type { Blob, ExtraWrites } from "./store-port.js";

/** What the loops of one engine share. */
export interface LoopHost {
  options: EngineOptions;
  plans: Plans;
  parked: ParkedRuns;
  publish: Publish;
  activity: ActivityBuffer;
  slots: Slots;
  admins(): Promise<string[]>;
  workerId(): Promise<string>;
  /** Whether this process should execute the plan's steps. */
  accepts(plan: Plan): Promise<boolean>;
  isClosing(): boolean;
  onIdle(run: string): void;
}

export interface Request {
  event: RunEvent;
  extraWrites?: ExtraWrites;
  /** Files that come with the event. */
  blobs?: Blob[];
  /** Execute the run's steps here, unless a live worker has them. */
  claim: boolean;
}

export type Applied =
  /** `waits` are those that the event opened or changed, by token. */
  | { run: Run; waits?: ReadonlyMap<string, Wait>; problem?: undefined }
  /** `locked`: the event would have the run take a workspace that another run holds. */
  | { run?: Run; problem: Objection | "unknown-run" | "duplicate" | "locked" };
