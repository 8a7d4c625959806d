import type { Choice } from "../definition/plan.js";
import type { Actor, Failure, Snapshot } from "./state.js";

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
}

export interface Decision<Chosen = Choice> {
  choice: Chosen;
  by: Actor;
  at: number;
  feedback?: string;
  /** The operator set aside `approvers` or `notInitiator`. */
  override?: boolean;
}

/** A piece of a gate's summary. An exact one is a value to show as it is; the others are Markdown. */
export interface SummaryPart {
  text: string;
  exact: boolean;
}

/** One gate in one round. */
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
  /** The files that changed after the round before had shown them. */
  changed?: string[];
  /** The first of the run's failures so far, and how many there are. */
  failures: Failure[];
  failureCount: number;
  allow: Choice[];
  /** As the author wrote them, the word `admins` included. */
  approvers?: string[];
  /** The initiator, when they may not decide. */
  barred?: string;
  decision?: Decision;
}

/** An agent's request to do something that its role does not list. Its attempt stays in flight meanwhile. */
export interface Permission extends WaitBase {
  kind: "permission";
  request: string;
  decision?: Decision<"allow" | "deny">;
}

/** The pause between a failed attempt and the next. */
export interface RetryWait extends WaitBase {
  kind: "retry";
  expiresAt: number;
}

/** An agent step's wait for room under `maxAgents` and its role's `maxConcurrent`. */
export interface SlotWait extends WaitBase {
  kind: "slot";
}

export type Wait = Gate | Permission | RetryWait | SlotWait;
export type WaitOf<Kind extends Wait["kind"]> = Extract<Wait, { kind: Kind }>;

/** What can be said to a wait from outside the run. Whether that person may say it has been settled before. */
export type WaitAnswer =
  | {
      kind: "gate";
      choice: Choice;
      by: Actor;
      feedback?: string;
      override?: boolean;
      /** The files that are no longer as the gate showed them. If there are any, it asks again. */
      changed?: string[];
    }
  | { kind: "permission"; choice: "allow" | "deny"; by: Actor };
export type AnswerTo<Kind extends Wait["kind"]> = Extract<WaitAnswer, { kind: Kind }>;
