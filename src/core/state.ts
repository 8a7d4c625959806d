import type { Choice, Json, JsonObject, Step } from "../definition/plan.js";

export type EndStatus = "done" | "partial-failed" | "rejected" | "expired" | "cancelled" | "interrupted";
export type RunStatus = "queued" | "running" | "waiting" | EndStatus;
export type StepStatus = "pending" | "running" | "waiting" | "done" | "failed" | "skipped";

export function hasEnded(status: RunStatus): status is EndStatus {
  return status !== "queued" && status !== "running" && status !== "waiting";
}

export const OPERATOR = "operator";

/** A person (`telegram:1234`), or the operator at the command line, the console or the HTTP API. */
export interface Actor {
  id: string;
  name?: string;
  operator?: boolean;
}

/** Bytes kept in the store with their run, as they were when taken. */
export interface Snapshot {
  /** Relative to the workspace, where it came from a file. */
  name: string;
  hash: string;
  size: number;
}

export interface Trigger {
  /** `chat` is a command and `message` a keyword or bound conversation. Hosts add their own. */
  source: "cli" | "library" | "chat" | "message" | "cron" | "event" | "webhook" | "http" | "mcp" | (string & {});
  /** ISO 8601. */
  time: string;
  text?: string;
  user?: Actor;
  /** The conversation that asked. A person's private conversation has that person's own address. */
  conversation?: string;
  /** The event's name, when one started it. */
  event?: string;
  payload?: Json;
  /** How many hooks led here. */
  depth?: number;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  usd?: number;
}

/** What is fixed when a run is admitted. */
export interface RunStart {
  id: string;
  workflow: string;
  inputs: JsonObject;
  trigger: Trigger;
  /** Absolute. */
  workspace: string;
  /** Absolute paths outside the workspace that it may read. */
  readable: string[];
  attachments: Snapshot[];
  /** Where progress and results go. Empty when the caller follows the run itself. */
  audience: string[];
  /** Where a gate goes when it names nobody and no conversation asked. */
  reviewers: string[];
  createdAt: number;
}

export interface RunProgress {
  status: RunStatus;
  /** Set while steps are being stopped; the status that follows. */
  ending?: EndStatus;
  /** When a gate or a step next runs out of time. */
  wakeAt?: number;
  result?: string;
  /** The whole result, when `result` is a spill pointer. */
  fullResult?: Snapshot;
  /** Why it did not end `done`. */
  error?: string;
  /** Who cancelled or rejected it. */
  endedBy?: Actor;
  usage?: Usage;
  /** Usage from before the last resume, which the budget no longer counts. */
  forgiven?: Usage;
  resumes?: number;
  startedAt?: number;
  finishedAt?: number;
}

export type Run = RunStart & RunProgress;

export interface Observation {
  label: string;
  /** An inline observation has `text`, unless it is kept as a `file` for its length. */
  as: "inline" | "artifact";
  text?: string;
  file?: Snapshot;
  /** Why there is neither, such as a missing file. */
  problem?: string;
}

export interface Failure {
  step: string;
  key: string;
  error: string;
}

export interface Decision {
  choice: Choice;
  by: Actor;
  at: number;
  feedback?: string;
  /** The operator set aside `approvers` or `notInitiator`. */
  override?: boolean;
}

/** One gate in one round. */
export interface Gate {
  /** 16 URL-safe characters. Buttons carry it. */
  token: string;
  run: string;
  workflow: string;
  /** The gate step's key. */
  step: string;
  round: number;
  status: "open" | "decided" | "expired" | "withdrawn";
  title: string;
  summary: string;
  files: Snapshot[];
  /** The glob that `files` came from. */
  glob?: string;
  /** The first of the run's failures so far, and how many there are. */
  failures: Failure[];
  failureCount: number;
  allow: Choice[];
  approvers?: string[];
  /** The initiator, when they may not decide. */
  barred?: string;
  openedAt: number;
  expiresAt: number;
  decision?: Decision;
}

/** One step in its current round. A step that has not been reached has no state. */
export interface StepState {
  /** Its id, after those of the map items and child workflows around it: `each[3]/child/review`. */
  key: string;
  id: string;
  kind: Step["kind"];
  status: StepStatus;
  round: number;
  attempt: number;
  result?: string;
  fullResult?: Snapshot;
  /** An object of fields, or a map's list. */
  outputs?: Json;
  error?: string;
  /** It was in flight when its process died. */
  interrupted?: boolean;
  /** The map item that it made fail. */
  item?: { map: string; key: string };
  /** All that it holds is over, and one chore remains: setting files aside, or its observation. */
  closing?: boolean;
  /** The workspace path that `out` named. */
  out?: string;
  /** What the steps inside it wrote in a round that was sent back. It is set aside before this round begins. */
  stale?: string[];
  observation?: Observation;
  /** Hints that the agent could not follow, and the like. */
  notes?: string[];
  usage?: Usage;
  startedAt?: number;
  finishedAt?: number;
  /** What it answered in the round before, and what was asked of it then. */
  previous?: string;
  feedback?: string;
  /** How often this gate or repeat has sent the run back. */
  loops?: number;
  gate?: Gate;
  count?: { total: number; done: number; failed: number };
  /** The index of a switch's chosen case; `default` comes last. */
  chosen?: number;
  /** A child workflow's inputs. */
  inputs?: JsonObject;
}

/** A globbed item. It reads as its `path`, which is relative to the workspace unless it lies outside. */
export type FileItem = { path: string; name: string; stem: string; relative: string };

/** A map's items, fixed when it starts. They are stored apart so that counting does not rewrite them. */
export type MapItems = { files: FileItem[] } | { values: Json[] } | { range: number };

/** One prompt as it was sent, and what came back. */
export interface Exchange {
  stage: string;
  system?: string;
  prompt: string;
  reply?: string;
}

/** A past try at a step: one that failed, was superseded, or talked to an agent. */
export interface Attempt {
  state: StepState;
  transcript?: Exchange[];
}

export interface RunState {
  run: Run;
  steps: Map<string, StepState>;
  items: Map<string, MapItems>;
}
