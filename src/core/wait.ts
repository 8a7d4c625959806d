import type { Choice, Conditions, Field, JsonObject } from "../definition/plan.js";
import type { HookEvent } from "./hook-event.js";
import type { Actor, Diff, Failure, Snapshot } from "./state.js";

/** What every wait has. It ends once: by an answer, by its deadline, or because its step was stopped. */
export interface WaitBase {
  /** 16 URL-safe characters. Buttons carry it. */
  token: string;
  run: string;
  workflow: string;
  /** The key of the step that waits. */
  step: string;
  round: number;
  status: "open" | "decided" | "expired" | "withdrawn";
  openedAt: number;
  expiresAt?: number;
  /** When something is next due that does not end it, such as a reminder. */
  alarmAt?: number;
}

/** What a person can do with a card: decide a gate, edit what it shows, or answer an ask. */
export type GateAction = Choice | "edit" | "answer";

export interface Decision<Chosen = GateAction> {
  choice: Chosen;
  by: Actor;
  at: number;
  feedback?: string;
  /** The answers or the edits, by field. */
  values?: JsonObject;
  /** The operator set aside `approvers` or `notInitiator`. */
  override?: boolean;
}

/** A piece of a gate's summary. An exact one is a value to show as it is; the others are Markdown. */
export interface SummaryPart {
  text: string;
  exact: boolean;
}

/** The wait for people at a gate or an ask, in one round. */
export interface Gate extends WaitBase {
  kind: "gate";
  expiresAt: number;
  title: string;
  /** The text of `parts`, joined. */
  summary: string;
  parts: SummaryPart[];
  files: Snapshot[];
  /** The glob that `files` came from. */
  glob?: string;
  /** That glob, when it matched nothing. */
  missing?: string;
  /** Those of `files` that this run did not write. */
  foreign?: string[];
  /** A step behind it files knowledge, which everyone who may use the bot can read. */
  leadsToKnowledge?: boolean;
  /** How many of its rounds began because the run was resumed. */
  resumed?: number;
  /** The files that changed after the round before had shown them. */
  changed?: string[];
  /** The first of the run's failures so far, and how many there are. */
  failures: Failure[];
  failureCount: number;
  /** In a checkout, the change that is being decided on. */
  diff?: Diff;
  /** Empty for an ask. */
  allow: Choice[];
  /** What an ask asks for. */
  asks?: Field[];
  /** What may be edited, each with its present value as the default. */
  editable?: Field[];
  /** The edit that this round follows. */
  edited?: { by: Actor; fields: string[] };
  /** How many different people have to approve, where the author said so; and those who have. */
  approvals?: number;
  approvedBy?: Decision[];
  remindAt?: number;
  /** More people who get the card, and may decide, once it `isDone`. */
  escalation?: { at: number; to: string[]; isDone?: boolean };
  /** The conversations that the card is addressed to by name. */
  to?: string[];
  /** Those of `approvers`, `to` and the escalation that references gave. No file vouches for them. */
  named?: { approvers: string[]; to: string[]; escalateTo: string[] };
  /** As the author wrote them, the word `admins` included. */
  approvers?: string[];
  /** The initiator, when they may not decide. */
  barred?: string;
  decision?: Decision;
}

/** What "Allow for this run" covers: a kind of call, or with `only` one path, host, tool or request. */
export interface PermissionScope {
  calls: "shell" | "read" | "write" | "fetch" | "tool" | "same";
  only?: string;
}

export type PermissionChoice = "allow" | "allow-run" | "deny";

/** An agent's request to do something that its role does not list. Its attempt stays in flight meanwhile. */
export interface Permission extends WaitBase {
  kind: "permission";
  /** The step's title, if it has one. */
  title?: string;
  request: string;
  /** Left out, it is the same request again. */
  scope?: PermissionScope;
  /** Requests with the same key are covered by one "Allow for this run". */
  scopeKey?: string;
  /** No sandbox would hold what it does, so to allow it is to hand over the machine. */
  isForAdmins?: boolean;
  decision?: Decision<PermissionChoice>;
}

/** What an agent asks a person with its `ask` tool. Its attempt stays in flight meanwhile. */
export interface Question extends WaitBase {
  kind: "question";
  title?: string;
  question: string;
  /** Answers to choose from. Any other text will do too. */
  options: string[];
  answer?: { text: string; by: Actor; at: number };
}

/** What an attempt in flight can put to a person. */
export type AgentRequest =
  | Pick<Permission, "kind" | "request" | "scope" | "scopeKey" | "isForAdmins">
  | Pick<Question, "kind" | "question" | "options">;

/** The pause between a failed attempt and the next. */
export interface RetryWait extends WaitBase {
  kind: "retry";
  expiresAt: number;
}

/** An agent step's wait for room under `maxAgents` and its role's `maxConcurrent`. */
export interface SlotWait extends WaitBase {
  kind: "slot";
}

export interface TimeWait extends WaitBase {
  kind: "time";
  expiresAt: number;
}

/** It has no `expiresAt` during the last search, after its time is up. */
export interface EventWait extends WaitBase {
  kind: "event";
  /** A name, a prefix such as `ci.*`, or `*`. */
  event: string;
  match: Conditions;
  /** The names in `match`, the most telling first. */
  findBy: string[];
  /** Of the events of people and runs, only those of this conversation count. */
  conversation?: string;
  /** An event that is stored later than this does not count. */
  latest: number;
}

/** An event that is kept for the runs that may wait for it. */
export interface StoredEvent {
  id: number;
  storedAt: number;
  event: HookEvent;
}

export type Wait = Gate | Permission | Question | TimeWait | EventWait | RetryWait | SlotWait;
export type WaitOf<Kind extends Wait["kind"]> = Extract<Wait, { kind: Kind }>;

/** What can be said to a wait from outside the run. Whether that person may say it has been settled before. */
export type WaitAnswer =
  | {
      kind: "gate";
      choice: GateAction;
      by: Actor;
      /** Answers or edits, already converted to their fields' types; and the files that they name. */
      values?: JsonObject;
      files?: Snapshot[];
      feedback?: string;
      override?: boolean;
      /** The files that are no longer as the gate showed them. If there are any, it asks again. */
      changed?: string[];
    }
  | { kind: "event"; event: StoredEvent }
  | { kind: "permission"; choice: PermissionChoice; by: Actor }
  | { kind: "question"; text: string; by: Actor };
export type AnswerTo<Kind extends Wait["kind"]> = Extract<WaitAnswer, { kind: Kind }>;

/** In plain English, for the operator and for models. */
export function awaitedText({ event, match }: EventWait): string {
  return `the event ${event}${Object.keys(match).length > 0 ? ` with ${JSON.stringify(match)}` : ""}`;
}
