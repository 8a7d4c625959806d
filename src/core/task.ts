import type { ExecutedStep, Json, JsonObject, Observe, Plan } from "../definition/plan.js";
import type { Diff, Exchange, Item, MapItems, Observation, Run, Snapshot, StepStatus, Usage } from "./state.js";
import type { Remembered, StepValue, Told } from "./step-state.js";
import type { EventWait, StoredEvent } from "./wait.js";

interface TaskBase {
  /** The key of the step that it serves; empty for the run itself. */
  key: string;
  round: number;
  attempt: number;
  run: Run;
  /** Those of the gates that it waits for, directly or not. */
  approvals?: Approval[];
}

/** The files that a gate showed and someone approved. */
export interface Approval {
  /** The gate's token, key and title. */
  token: string;
  step: string;
  title: string;
  glob: string;
  files: Snapshot[];
}

/** All that a step's references stand for, taken when its task was made. `lookupOf` reads it. */
export interface Values {
  inputs: JsonObject;
  config: JsonObject;
  runKey: string;
  item?: Item;
  /** What failed first, for a step under `onFailure`. */
  error?: string;
  /** By id, the steps that it refers to. */
  steps: Record<string, SettledValue>;
}

/** What a step gave, and how it ended. */
export interface SettledValue extends StepValue {
  /** What people said to an agent step in all its rounds, unasked or in answer. */
  told?: string[];
  status?: StepStatus;
  error?: string;
}

export interface FileText {
  path: string;
  text: string;
}

export interface UpstreamValue extends SettledValue {
  id: string;
}

/** One attempt at an agent, script or capability step, its check and observation included. */
export interface StepTask<S extends ExecutedStep = ExecutedStep> extends TaskBase {
  kind: "step";
  step: S;
  /** The workflow that the step is written in, which for a child is not the run's. */
  plan: Plan;
  /** The run's own workflow, which holds all of its children. */
  rootPlan: Plan;
  values: Values;
  /** For a script or a check's command: the steps that it waits for, directly or not, and every gate that has sent the run back. */
  upstream?: UpstreamValue[];
  /** Set when a gate or repeat sent the run back to this step, or to one that holds it. */
  feedback?: string;
  /** An agent's answer in the round before. */
  previous?: string;
  /** For an agent that continues itself: its conversation at the end of the round before. */
  conversation?: string;
  /** For an agent: the file to write, whether this run has written it already, and the file of the round before. */
  out?: { path: string; isOwn: boolean; previous?: string };
  /** For an agent: what people have said to it. It grows while the attempt is in flight. */
  told?: Told[];
  /** Why the attempt before this one failed. */
  lastError?: string;
  /** For an agent: the budgets that it spends from. */
  budgets?: Allowance[];
}

/** What is left of a budget, by the attempts that have ended. */
export interface Allowance {
  /** Names the budget as it was last granted. A resume grants it again, and so does a child's new round. */
  grant: string;
  tokens?: number;
  usd?: number;
}

/** One agent's part in an attempt. An attempt has several when a fallback took it over. */
export interface AgentUse {
  agent: string;
  ms: number;
  usage?: Usage;
}

/** File work that the scheduler needs done. Each is safe to repeat after a crash. */
export type Chore = TaskBase &
  (
    | { kind: "expand"; glob: string }
    | { kind: "snapshot"; glob: string }
    | { kind: "write"; files: FileText[] }
    | { kind: "observe"; observe: Observe; values: Values; value: StepValue }
    /** Sets aside `out` files that were rejected or dropped by a revision, once the steps being stopped have stopped. */
    | { kind: "wrap-up"; discard: string[] }
  );

/** Room for one agent under `maxAgents`, and under its role's own limit if it has one. */
export interface SlotRequest {
  role?: { name: string; limit: number };
}

/** Queues for a slot, and succeeds once it is reserved. */
export interface SlotTask extends TaskBase {
  kind: "slot";
  request: SlotRequest;
}

/** Looks among the events stored since the run began for the first that fits a wait, and that is not `used`. */
export interface SearchTask extends TaskBase {
  kind: "search";
  wait: EventWait;
  used: number[];
}

export type Task = StepTask | Chore | SlotTask | SearchTask;
/** What identifies a task, so that an outcome of an earlier round or attempt is not mistaken for it. */
export type TaskId = Pick<Task, "kind" | "key" | "round" | "attempt">;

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
  outFile?: Snapshot;
  usage?: Usage;
  agents?: AgentUse[];
  transcript?: Exchange[];
  notes?: string[];
  stderr?: string;
}

export interface Success extends Spent, StepValue {
  ok: true;
  observation?: Observation;
  /** The change that the result is the patch of. */
  diff?: Diff;
  /** Committed with the step, so they take effect exactly once. */
  messages?: { text: string; files: Snapshot[]; to?: string[] }[];
  records?: RecordWrite[];
  /** Committed with the run's end, and only if that is `done`. */
  toRemember?: Remembered;
  /** How many of the task's `told` its agent got. */
  heard?: number;
  /** The answer to `expand`. */
  items?: MapItems;
  /** The answer to `snapshot`, with the names of those that were there before the run. */
  files?: Snapshot[];
  foreign?: string[];
  /** The answer to `search`. */
  event?: StoredEvent;
}

export interface Fault extends Spent {
  ok: false;
  error: string;
  /** Another attempt cannot help. */
  final?: boolean;
}

export type Outcome = Success | Fault;
