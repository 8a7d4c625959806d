import type { ExecutedStep, Json, JsonObject, Observe, Plan } from "../definition/plan.js";
import type { Lookup } from "../definition/render.js";
import type { Exchange, MapItems, Observation, Run, Snapshot, StepState, Usage } from "./state.js";

interface TaskBase {
  /** The key of the step that it serves; empty for the run itself. */
  key: string;
  round: number;
  attempt: number;
  run: Run;
}

/** One attempt at an agent, script or capability step, its check and observation included. */
export interface StepTask<S extends ExecutedStep = ExecutedStep> extends TaskBase {
  kind: "step";
  step: S;
  /** The workflow that the step is written in, which for a child is not the run's. */
  plan: Plan;
  inputs: JsonObject;
  lookup: Lookup;
  /** The states of the steps that it waits for, directly or not, and of every gate that has sent the run back. */
  upstream(): StepState[];
  /** Set when a gate or repeat sent the run back to this step, or to one that holds it. */
  feedback?: string;
  previous?: string;
  /** The file that it wrote in the round before. */
  previousOut?: string;
  /** Whether a step of this run has written that `out` file. */
  hasWritten(path: string): boolean;
  /** Why the attempt before this one failed. */
  lastError?: string;
  /** What is left of the run's budget. */
  budget?: { tokens?: number; usd?: number };
}

/** A glob to expand, or the pointer to a long result that lists items. */
export type Expansion = { glob: string } | { printed: string };

/** File work that the scheduler needs done. Each is safe to repeat after a crash. */
export type Chore = TaskBase &
  (
    | { kind: "expand"; source: Expansion }
    | { kind: "snapshot"; glob: string }
    | { kind: "observe"; observe: Observe; lookup: Lookup; result: string; fullResult?: Snapshot }
    /** Sets aside `out` files that were rejected or dropped by a revision, once the steps being stopped have stopped. */
    | { kind: "wrap-up"; discard: string[] }
  );

export type Task = StepTask | Chore;

/** A small durable value outside any run. `value: undefined` deletes it. */
export interface RecordWrite {
  space: string;
  key: string;
  value: Json | undefined;
  /** It is pruned some time after this. */
  expiresAt?: number;
  /** Commit only while the stored value equals this; null stands for none. */
  expected?: Json;
}

/** What an attempt leaves behind, however it ends. */
interface Spent {
  out?: string;
  usage?: Usage;
  transcript?: Exchange[];
  notes?: string[];
}

export interface Success extends Spent {
  ok: true;
  result?: string;
  fullResult?: Snapshot;
  outputs?: Json;
  observation?: Observation;
  /** Committed with the step, so they take effect exactly once. */
  messages?: { text: string; files: Snapshot[]; to?: string[] }[];
  records?: RecordWrite[];
  /** The answer to `expand`. */
  items?: MapItems;
  /** The answer to `snapshot`. */
  files?: Snapshot[];
}

export interface Fault extends Spent {
  ok: false;
  error: string;
  /** Another attempt cannot help. */
  final?: boolean;
}

export type Outcome = Success | Fault;
