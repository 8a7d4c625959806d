import type { JsonObject, Plan } from "../definition/plan.js";
import type { Activity } from "./activity.js";
import type { Computed } from "./computation-port.js";
import type { HookEvent } from "./hook-event.js";
import type { OutboxMessage, Rewrite } from "./notice.js";
import type { Actor, MapItems, Run } from "./state.js";
import type { Attempt, StepState } from "./step-state.js";
import type { Approval, Outcome, RecordWrite, SlotRequest, TaskId } from "./task.js";
import type { AgentRequest, Wait, WaitAnswer } from "./wait.js";

export interface AnswerEvent {
  type: "answer";
  token: string;
  answer: WaitAnswer;
}

/** An attempt asks for a permission, or puts a question. It brings the token by which it will know the answer. */
export interface RequestEvent {
  type: "request";
  task: TaskId;
  token: string;
  request: AgentRequest;
  /** Someone sits at the terminal of the process that executes it. */
  isAttended?: boolean;
}

/** A person speaks to the agents at work: to all of them, or to those of one step. */
export interface TellEvent {
  type: "tell";
  step?: string;
  text: string;
  by: Actor;
  conversation?: string;
}

export interface ResumeEvent {
  type: "resume";
  from?: string;
  /** Approved gates whose files are no longer as they were shown. */
  changedGates: string[];
  /** Another run has written in the workspace since, so no finished step's files can be trusted. */
  startsOver?: boolean;
  /** The edited plan to go on with, and the defaults of the inputs that it has gained. */
  latest?: { plan: Plan; inputs?: JsonObject };
  resumedFrom?: Run["resumedFrom"];
}

export type RunEvent =
  /** The run has got its workspace. */
  | { type: "begin" }
  | { type: "finished"; task: TaskId; outcome: Outcome; changedApprovals?: Approval[] }
  | AnswerEvent
  | RequestEvent
  | TellEvent
  /** An attempt's agent cannot take messages beyond the first `heard`, which were in its prompt. */
  | { type: "unheard"; task: TaskId; heard: number }
  | { type: "computed"; key: string; computed: Computed }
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
  /** Reserves room for an agent, if there is any now. Slots belong to a process, and all its runs share them. */
  takeSlot(key: string, request: SlotRequest): boolean;
  /** The pause before a step's second attempt. It doubles with each further one. */
  backoffMs: number;
}

export type Objection =
  | "superseded"
  | "expired"
  | "choice-not-offered"
  | "needs-feedback"
  | "already-approved"
  | "unchanged"
  | "already-ended"
  | "not-resumable"
  | "unknown-step"
  | "no-agent"
  | "several-questions"
  | "told-enough";

/** What has to be stored, said and done since the changes were last taken. */
export interface Changes {
  steps: Map<string, StepState>;
  items: Map<string, MapItems>;
  removed: Set<string>;
  attempts: Attempt[];
  waits: Map<string, Wait>;
  activity: Activity[];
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
    waits: new Map(),
    activity: [],
    outbox: [],
    rewrites: [],
    records: [],
    events: [],
    tasks: new Set(),
  };
}
