import type { Json } from "../definition/plan.js";
import type { Actor, RunStatus, StepStatus, Usage } from "./state.js";
import type { ItemCount } from "./step-state.js";
import type { PermissionChoice } from "./wait.js";

/** What a step does while it runs. Its executor emits these. */
export type StepActivity =
  /** A piece of an agent's answer, as it is written. Never its reasoning. */
  | { type: "text"; text: string }
  /** The text since the attempt's last tool call is no part of its answer: it is written anew, or was reasoning. */
  | { type: "text-withdrawn" }
  | { type: "tool-call"; id: string; name: string; input: Json }
  | { type: "tool-result"; id: string; name: string; output: string; isError?: boolean }
  /** A piece of what a script prints. */
  | { type: "output"; stream: "stdout" | "stderr"; text: string }
  | { type: "usage"; usage: Usage };

/** What the scheduler records, in the commit that makes it true. */
export type StatusActivity =
  /** A step that is `pending` with an error will be tried again. */
  | { type: "step"; status: StepStatus; error?: string; count?: ItemCount; resumed?: number }
  | { type: "run"; status: RunStatus; error?: string; by?: Actor }
  /** What a person said to the step's agent. */
  | { type: "told"; text: string; by: Actor }
  | { type: "unheard"; text: string; why: "too-late" | "cannot-listen" }
  /** An agent waits for an answer to a question, or for a permission. */
  | { type: "asked"; kind: "question" | "permission"; token: string; text: string }
  | { type: "permitted"; choice: PermissionChoice; by: Actor }
  /** The attempt has reached the log's limit, and what else it does is not recorded. */
  | { type: "truncated" };

/** One line of a run's log. `step` is a step's key, and empty for the run itself. */
export type Activity = (StepActivity | StatusActivity) & { at: number; step: string; round: number; attempt: number };
