import type { Choice } from "../definition/plan.js";
import type { HookEvent, OutboxMessage, Rewrite } from "./notice.js";
import type { Actor, Attempt, Gate, MapItems, StepState } from "./state.js";
import type { Outcome, RecordWrite, Task } from "./task.js";

export interface DecideEvent {
  type: "decide";
  token: string;
  /** The key of the gate step that the token was issued for. */
  step: string;
  choice: Choice;
  feedback?: string;
  by: Actor;
  override?: boolean;
}

export interface ResumeEvent {
  type: "resume";
  from?: string;
  /** Approved gates whose files are no longer as they were shown. */
  changedGates: string[];
}

export type RunEvent =
  /** The run has got its workspace. */
  | { type: "begin" }
  | { type: "finished"; task: Pick<Task, "kind" | "key" | "round" | "attempt">; outcome: Outcome }
  | DecideEvent
  | ResumeEvent
  | { type: "cancel"; by: Actor }
  /** Whoever was executing the run is gone, and so is all that it had in flight. */
  | { type: "recover" }
  /** Nothing but time, or the chance to start steps. */
  | { type: "tick" };

/** All that the scheduler knows of the outside. */
export interface World {
  now: number;
  newToken(): string;
  /** Whether the caller will execute steps. If not, those that are ready stay pending. */
  executes: boolean;
}

export type Objection =
  | "superseded"
  | "expired"
  | "not-approver"
  | "initiator"
  | "needs-override"
  | "choice-not-offered"
  | "needs-feedback"
  | "already-ended"
  | "not-resumable"
  | "unknown-step";

/** What has to be stored, said and done since the changes were last taken. */
export interface Changes {
  steps: Map<string, StepState>;
  items: Map<string, MapItems>;
  removed: Set<string>;
  attempts: Attempt[];
  gates: Map<string, Gate>;
  outbox: OutboxMessage[];
  rewrites: Rewrite[];
  records: RecordWrite[];
  events: HookEvent[];
  /** Keys whose task was added, replaced or withdrawn. */
  tasks: Set<string>;
}

export function noChanges(): Changes {
  return {
    steps: new Map(),
    items: new Map(),
    removed: new Set(),
    attempts: [],
    gates: new Map(),
    outbox: [],
    rewrites: [],
    records: [],
    events: [],
    tasks: new Set(),
  };
}
