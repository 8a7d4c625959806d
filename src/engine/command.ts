import type { Actor, Run, Trigger } from "../core/state.js";
import type { Gate, GateAction } from "../core/wait.js";
import type { Diagnostic } from "../definition/catalog-port.js";
import type { InputProblem } from "../definition/inputs.js";
import type { Json } from "../definition/plan.js";

export interface StartCommand {
  type: "start";
  workflow: string;
  /** As given: text is converted to each input's type. */
  inputs: Record<string, Json | undefined>;
  trigger: Omit<Trigger, "time"> & { time?: string };
  /** Saved under `uploads/`. They fill the `file` inputs that are not given, in order; an input may also name one. */
  attachments?: { name: string; bytes: Uint8Array }[];
  /** The caller is the operator or an admin, and so may set `path` inputs and `workspace`. */
  trusted?: boolean;
  /** Inputs whose values an author wrote in a file. They are trusted, as defaults are. */
  authored?: string[];
  /** Where relative `path` and `file` inputs start. */
  cwd?: string;
  workspace?: string;
}

export interface DecideCommand {
  type: "decide";
  /** A button's token; or a run, with the gate's id or key when several are open. */
  gate: { token: string } | { run: string; step?: string; round?: number };
  /** `answer` is for an ask, and `edit` changes what a gate shows without approving it. */
  choice: GateAction;
  feedback?: string;
  /** An ask's answers, or edits, by field. Text is converted to each field's type. An approval may bring edits too. */
  values?: Record<string, Json | undefined>;
  /** They fill an ask's `file` fields, as a start's fill its inputs. */
  attachments?: StartCommand["attachments"];
  /** For the operator alone: where a `file` answer that is a path starts. */
  cwd?: string;
  by: Actor;
  override?: boolean;
}

export type Command =
  | StartCommand
  | DecideCommand
  | { type: "cancel"; run: string; by: Actor }
  /** With `latest`, it goes on with today's file. `conversation` is where it was asked for, so that its end is heard. */
  | { type: "resume"; run: string; from?: string; latest?: boolean; by: Actor; conversation?: string }
  /** With `forRun`, an Allow also covers the run's later requests of the same scope. */
  | { type: "permit"; token: string; allow: boolean; forRun?: boolean; by: Actor }
  /** Speaks to a run's agents, or to those of one step. `conversation` hears if the words do not arrive. */
  | { type: "tell"; run: string; text: string; step?: string; conversation?: string; by: Actor }
  /** Answers an agent's question: in words, or by the index of one of its options. */
  | { type: "reply"; token: string; answer: string | number; by: Actor };

/** A command that has been authorized, with its gate found. */
export type EngineCommand =
  | Exclude<Command, { type: "decide" | "resume" }>
  | (Omit<DecideCommand, "gate"> & { gate: Gate })
  /** No finished step may run again under the `usedApprovals`. */
  | (Extract<Command, { type: "resume" }> & { usedApprovals?: Gate[] });

export type RefusalCode =
  | "duplicate"
  | "unknown-workflow"
  | "broken-workflow"
  | "disabled"
  | "not-allowed"
  | "bad-inputs"
  | "not-configured"
  | "busy"
  | "queue-full"
  | "unknown-run"
  | "unknown-step"
  | "unknown-gate"
  | "no-open-gate"
  | "several-gates"
  | "decided"
  | "superseded"
  | "changed"
  | "expired"
  | "not-approver"
  | "initiator"
  | "needs-override"
  | "choice-not-offered"
  | "needs-feedback"
  | "bad-answer"
  | "already-approved"
  | "approved-by-others"
  | "unchanged"
  | "bad-message"
  | "no-agent"
  | "several-questions"
  | "already-ended"
  | "unknown-schedule"
  | "not-owner"
  | "too-many-schedules"
  | "schedule-too-often"
  | "schedule-too-long"
  | "schedule-past"
  | "not-renamed"
  | "not-resumable";

export type { InputProblem };

/** A command that changed nothing that it asked for. `message` is a whole English sentence. */
export interface Refusal {
  refused: RefusalCode;
  message: string;
  /** The run concerned: the holder for `busy`, the first one for `duplicate`. */
  run?: string;
  nearest?: string;
  /** The limit that a schedule went past. */
  limit?: number;
  diagnostics?: Diagnostic[];
  problems?: InputProblem[];
  /** The gate as it stands, or the candidates for `several-gates`. */
  gates?: Gate[];
}

export interface Accepted {
  refused?: undefined;
  /** As committed. */
  run: Run;
  /** The gate that was decided. */
  gate?: Gate;
  /** A resumed run's workflow has been edited since it began. */
  isOutdated?: boolean;
}

export type Answer = Accepted | Refusal;
