import type { Json, JsonObject } from "../definition/plan.js";

export type EndStatus = "done" | "partial-failed" | "rejected" | "expired" | "cancelled" | "interrupted";
export type RunStatus = "queued" | "running" | "waiting" | EndStatus;
export type StepStatus = "pending" | "running" | "waiting" | "done" | "failed" | "skipped";

export function hasEnded(status: RunStatus): status is EndStatus {
  return status !== "queued" && status !== "running" && status !== "waiting";
}

export const OPERATOR = "operator";
/** In `approvers`, this word stands for whoever is an admin at the time, and for the operator. */
export const ADMINS = "admins";

/** A person (`PLATFORM:ID`), or the operator at the command line, the console or the HTTP API. */
export interface Actor {
  id: string;
  name?: string;
  operator?: boolean;
}

/** Bytes kept in the store with their run, as they were when taken. */
export interface Snapshot {
  /** Relative to the workspace, where it came from a file. */
  name: string;
  /** Of the bytes as they were found, before any secret in them was blanked. */
  hash: string;
  size: number;
  /** Why the bytes were not kept: a binary file cannot have a secret blanked. */
  withheld?: string;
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
  /** The id of the person's schedule, when one started it. */
  schedule?: string;
  /** How many hooks led here. */
  depth?: number;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  usd?: number;
}

/** A git repository, with its settings from `repos` in the config. One that an admin gave by its path has no name. */
export type Repository = { name?: string; path: string; base?: string; setup?: string; test?: string; remote?: string };

/** Where a run's checkout starts. With no `path` it starts empty. */
export type Checkout = Partial<Repository> & {
  /** The real path of the repository's own git folder. */
  gitFolder?: string;
  /** What `base` stood for when the run was admitted. Absent when there is no commit yet. */
  commit?: string;
  /** What the person should know before the work begins, such as that their uncommitted work is not in it. */
  notes: string[];
};

/** Git allows no two dots together in a name. */
export const branchOf = ({ id }: Pick<RunStart, "id">): string => `cuegate/${id.replace(/\.(?=\.)/g, "_")}`;

/** A checkout goes once its run has ended for good. After any other ending it is kept, for a resume. */
export const isCheckoutOver = ({ checkout, status }: Run): boolean =>
  checkout !== undefined && (status === "done" || status === "rejected" || status === "expired");

/** The change in a checkout at one moment. */
export interface Diff {
  /** The git tree of its files, which is what gets committed if a gate approves it. */
  tree: string;
  /** Against the base. */
  patch: Snapshot;
  /** Against the diff that a gate last decided on. */
  sinceLastRound?: Snapshot;
}

/** What is fixed when a run is admitted. */
export interface RunStart {
  id: string;
  workflow: string;
  inputs: JsonObject;
  trigger: Trigger;
  /** Absolute. The store keeps it relative to the home, so that a home can be moved. */
  workspace: string;
  /** Absolute paths outside the workspace that it may read. */
  readable: string[];
  /** Set when the workspace is a checkout of its own. */
  checkout?: Checkout;
  attachments: Snapshot[];
  /** Where progress and results go. Empty when the caller follows the run itself. */
  audience: string[];
  /** The admins as they are now, or nobody when the caller follows the run itself. */
  reviewers: string[];
  createdAt: number;
}

/** The gate at which a run was rejected, or expired. */
export interface GateStop {
  gate: string;
  title: string;
  feedback?: string;
}

export interface RunProgress {
  status: RunStatus;
  /** Set while steps are being stopped; the status that follows. */
  ending?: EndStatus;
  /** When a wait or a step next runs out of time. */
  wakeAt?: number;
  result?: string;
  /** Why it did not end `done`. */
  error?: string;
  /** Who cancelled or rejected it. */
  endedBy?: Actor;
  stop?: GateStop;
  /** It is `partial-failed`, and no step succeeded. */
  failedOutright?: boolean;
  /** The workflow's title. */
  title?: string;
  /** Those of its attachments that came with answers, after it had begun. */
  received?: Snapshot[];
  /** The defaults of inputs that an edit added after the start. They are among `inputs` too. */
  addedInputs?: JsonObject;
  /** The ids of the events that its waits have used. */
  usedEvents?: number[];
  usage?: Usage;
  /** Usage from before the last resume, which the budget no longer counts. */
  forgiven?: Usage;
  /** Its budget stopped it, and only `onFailure` is left to run. */
  isOverBudget?: boolean;
  /** The scopes of requests that were allowed for the rest of the run. */
  allowed?: string[];
  resumes?: number;
  /** Where the last resume was asked for, and where that person alone reads. */
  resumedFrom?: { conversation: string; inPrivate: string };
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
  /** It is a program's output or data, and is not to be read as Markdown. */
  exact?: boolean;
  /** Why there is neither, such as a missing file. */
  problem?: string;
}

export interface Failure {
  step: string;
  /** That step's title, if it has one. */
  title?: string;
  key: string;
  error: string;
}

/** A globbed item. It reads as its `path`, which is relative to the workspace unless it lies outside. */
export type FileItem = { path: string; name: string; stem: string; relative: string };

/** A map's items, fixed when it starts. They are stored apart so that counting does not rewrite them. */
export type MapItems = { files: FileItem[] } | { values: Json[] } | { range: number };

/** One of a map's items. */
export interface Item {
  index: number;
  value: Json;
  file?: FileItem;
}

/** One prompt as it was sent, and what came back. */
export interface Exchange {
  stage: string;
  system?: string;
  prompt: string;
  reply?: string;
}
