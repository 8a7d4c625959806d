import type { Json } from "../definition/plan.js";
import type { Actor, EndStatus, Failure, GateStop, Observation, Snapshot } from "./state.js";
import type { Gate, Permission, Question, Wait } from "./wait.js";

/** Something for people to see. It says what happened; `src/chat` words it. */
export type Notice =
  /** Carries no state: the card is drawn from the run as it is at delivery. */
  | {
      kind: "progress";
      run: string;
      /** Set when it is a session's answer as it is being written: how often the run had been resumed by then. */
      draft?: number;
    }
  | { kind: "observation"; run: string; step: string; observation: Observation }
  | { kind: "gate"; gate: Gate }
  /** The gate or ask is still open. */
  | { kind: "reminder"; gate: Gate }
  | { kind: "permission"; permission: Permission }
  | { kind: "question"; question: Question }
  /** What a person told a step's agent did not reach it. */
  | { kind: "unheard"; run: string; text: string; why: "too-late" | "cannot-listen" }
  /** Markdown from `send_message`, a hook or a schedule. */
  | { kind: "message"; run?: string; text: string; files: Snapshot[] }
  | {
      kind: "ended";
      run: string;
      workflow: string;
      title?: string;
      /** No step succeeded, so people read "failed" for `partial-failed`. */
      failedOutright?: boolean;
      status: EndStatus;
      /** A session's answer is posted bare. */
      session: boolean;
      /** Absent when there is no result, or when an observation has shown it. */
      result?: string;
      /** The result is a program's output or data, and is not to be read as Markdown. */
      exact?: boolean;
      /** The step that gave the result, when the run failed before the one that was to answer. */
      gotAsFarAs?: { key: string; title?: string };
      error?: string;
      by?: Actor;
      stop?: GateStop;
      /** Failed steps, then failed map items: the first few, and how many there are. */
      failures: Failure[];
      failureCount: number;
      /** Later runs that fail in the same way will not be told of. */
      once?: boolean;
    }
  /** Already worded by `src/chat`. */
  | { kind: "reply"; message: Json };

/** A notice for one conversation. A topic lets it be rewritten later. */
export interface OutboxMessage {
  conversation: string;
  notice: Notice;
  run?: string;
  topic?: string;
  /** It is left out of its commit if this record already has this value. */
  unless?: { space: string; key: string; value: string };
}

/** Replaces the notice of every outbox message on a topic, and has those delivered again as edits. */
export interface Rewrite {
  topic: string;
  notice: Notice;
}

export const waitTopic = ({ kind, token }: Pick<Wait, "kind" | "token">): string => `${kind}:${token}`;
