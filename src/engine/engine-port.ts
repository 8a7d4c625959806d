import type { Failure, Run } from "../core/state.js";
import type { AgentFields, CommonState, FieldsOfKind, StepState } from "../core/step-state.js";
import type { Gate, Wait } from "../core/wait.js";
import type { ListScope, WorkflowEntry, WorkflowSummary } from "../definition/catalog-port.js";
import type { Json, Plan, Step } from "../definition/plan.js";
import type { Answer, EngineCommand, Refusal } from "./command.js";
import type { Commit, Committed, ExtraWrites, LoggedActivity } from "./store-port.js";

/** The fields of every kind of step, side by side. */
type KindFields = AgentFields &
  FieldsOfKind["map"] &
  FieldsOfKind["switch"] &
  FieldsOfKind["workflow"] &
  Omit<FieldsOfKind["gate"], "gate"> &
  FieldsOfKind["wait"] & { gate?: Omit<Gate, "summary" | "parts"> };

export type StepView = Omit<CommonState, "result" | "error" | "outputs"> &
  KindFields & {
    kind: Step["kind"];
    phase?: string;
    result: string | null;
    outputs: Json;
    error: string | null;
  };

/** What becomes of each top-level step in a resume with the edited file. */
export type ResumePreview = { id: string; title?: string; fate: "kept" | "partly" | "runs" }[];

/** A run as every interface reports it; `--json` prints this. */
export type RunView = Omit<Run, "result"> & {
  result: string | null;
  /** Its workflow's file is no longer the plan that it follows. */
  isEdited?: boolean;
  /** The steps outside maps and child workflows, in file order, reached or not. */
  steps: StepView[];
  /** Failed map items. An outline leaves them out; the maps' counts still tell. */
  failures: Failure[];
  /** The open ones. */
  gates: Gate[];
  /** What else it waits for: a time, an event, or a permission for an agent. */
  waits: Exclude<Wait, Gate>[];
  phases: Plan["phases"];
};

export interface Change {
  /** The run that this process committed to. Absent for any other commit, or one from another process. */
  run?: Run;
  /** The steps that it wrote. */
  steps?: StepState[];
  /** Whether there may be new outbox messages, or new events. */
  outbox: boolean;
  events: boolean;
  /** The run whose log has grown; `true` when another process has committed, so that any may have. */
  activity?: string | true;
}

export interface Engine {
  /** Resolves once the command and its extra writes are on disk together. A refusal commits neither. */
  send(command: EngineCommand, extraWrites?: ExtraWrites): Promise<Answer>;
  /** Commits what goes with no command: a reply, a record, an event. */
  post(extraWrites: ExtraWrites): Promise<Committed>;

  view(run: string, detail?: "outline"): Promise<RunView | undefined>;
  previewResume(run: string, from?: string): Promise<ResumePreview | Refusal>;
  /** Resolves when the run ends or waits, unless only for a time within a minute, and executes it meanwhile if nobody else does. */
  follow(run: string, signal?: AbortSignal): Promise<RunView | undefined>;
  /** A page of a run's log, from the entries after `after` on. */
  activity(run: string, after?: number, limit?: number): Promise<LoggedActivity[]>;
  /** A run's log, as it is written. Once the signal aborts, it gives what is stored by then, and ends. */
  watch(run: string, options: { after?: number; signal: AbortSignal }): AsyncIterable<LoggedActivity>;
  onChange(listener: (change: Change) => void): () => void;

  workflows(scope?: ListScope): Promise<(WorkflowEntry & { enabled: boolean })[]>;
  summaries(): Promise<(WorkflowSummary & { enabled: boolean })[]>;
  /** False when there is no such workflow. */
  setEnabled(workflow: string, enabled: boolean): Promise<boolean>;
  /** The config's admins, and those who paired (the keys of the `admins` record space). */
  admins(): Promise<string[]>;
  /** What this process lacks to run a plan, each with the line to add. */
  missing(plan: Plan): string[];
  /** Stores only the events that the filter wants. Until one is set all are stored, for a bot to find later. */
  filterEvents(wanted: (name: string) => boolean): void;

  /** From now on takes up every run that needs a worker, and keeps the timers. */
  serve(): Promise<void>;
  /** Brings the store up to date with dead workers and passed deadlines, and executes no step. */
  reconcile(): Promise<void>;
  /** Does what is due for one run, and executes no step. */
  wake(run: string): Promise<void>;
  /** Executes one run if it needs a worker, and resolves when this process has let go of it. */
  work(run: string): Promise<void>;
  /** Lets steps in flight finish for a moment, stops the rest, and leaves their runs resumable. */
  close(graceMs?: number): Promise<void>;
}

export type Publish = (commit: Commit) => Promise<Committed>;
