import type { Json, JsonObject, Step } from "../definition/plan.js";
import type { Actor, Diff, Exchange, MapItems, Observation, Run, Snapshot, StepStatus, Usage } from "./state.js";
import type { Decision, Gate, Wait } from "./wait.js";

/** What a step gives to those that refer to it. */
export interface StepValue {
  result?: string;
  /** The result is a program's output or data, and is not to be read as Markdown. */
  exact?: boolean;
  /** An object of fields, or a map's list. */
  outputs?: Json;
  /** The hash of the blob with an agent's conversation, where another step continues it. */
  conversation?: string;
}

/** What the state of every kind of step has. */
export interface CommonState extends StepValue {
  /** Its id, after those of the map items and child workflows around it: `each[3]/child/review`. */
  key: string;
  id: string;
  title?: string;
  status: StepStatus;
  /** It was skipped for its `when`, or has failed under `onError: continue`. What waits for it goes on. */
  isPassedOver?: boolean;
  /** A gate in it was rejected, which leaves its map item out. */
  isRejected?: boolean;
  /** What its result and outputs were before people edited them. */
  edits?: { field: string; was: Json; by: Actor; at: number }[];
  round: number;
  /** How many of its rounds began because the run was resumed, and not because it was sent back. */
  resumed?: number;
  attempt: number;
  error?: string;
  /** The open ones. */
  waits?: Wait[];
  /** The map item that it made fail. */
  item?: { map: string; title?: string; key: string; isTolerated?: boolean };
  /** All that it holds is over, and one chore remains: setting files aside, or its observation. */
  closing?: boolean;
  /** What the steps inside it wrote in a round that was sent back. It is set aside before this round begins. */
  stale?: string[];
  /** What was asked of it when the run was sent back to it. */
  feedback?: string;
  observation?: Observation;
  usage?: Usage;
  startedAt?: number;
  finishedAt?: number;
}

/** Of a step that an executor carries out. */
export interface WorkFields {
  /** It was in flight when its process died. */
  interrupted?: boolean;
  /** Hints that the agent could not follow, and the like. */
  notes?: string[];
  /** The end of what a script wrote to standard error. */
  stderr?: string;
  toRemember?: Remembered;
  /** The change that a `diff_changes` step found. */
  diff?: Diff;
}

/** Keys that go into a record space, each with the time as its value, once the run ends `done`. */
export interface Remembered {
  space: string;
  keys: string[];
  forMs: number;
}

export interface AgentFields extends WorkFields {
  /** The workspace path that `out` named, once the step has written it. */
  out?: string;
  /** That file as the step left it, unless it is large. */
  outFile?: Snapshot;
  /** What it answered in the round before. */
  previous?: string;
  /** What people have said to it, oldest first. Later attempts and rounds are told it too. */
  told?: Told[];
  /** The questions that it has put to people, each with its answer. */
  answered?: string[];
}

export interface Told {
  text: string;
  by: Actor;
  /** Where to say so if it does not arrive. */
  conversation?: string;
}

/** Of a step that can send the run back. */
export interface LoopFields {
  /** How often it has. */
  loops?: number;
}

export interface PeopleFields {
  /** This round's wait, once it was decided or has expired. */
  gate?: Gate;
  /** The files that changed under the round before, which is why this one asks again. */
  changed?: string[];
}

/** What a gate takes from an edit into its next round. */
export interface EditFields {
  edited?: Gate["edited"];
  /** The edits that are not in their `out` files yet. */
  unwritten?: string[];
  /** The approval that came with the edit. */
  approval?: Decision;
}

export interface ItemCount {
  total: number;
  done: number;
  failed: number;
  rejected?: number;
}

/** What each kind of step keeps besides. */
export interface FieldsOfKind {
  agent: AgentFields;
  script: WorkFields;
  capability: WorkFields;
  map: { count?: ItemCount };
  /** The index of the chosen case; `default` comes last. */
  switch: { chosen?: number };
  workflow: { inputs?: JsonObject };
  repeat: LoopFields;
  /** `leftFiles` are the approved ones, once steps behind the gate have changed them. */
  gate: LoopFields & PeopleFields & EditFields & { leftFiles?: Snapshot[] };
  ask: PeopleFields;
  /** Whether the events that came before it was reached have been searched. */
  wait: { hasSearched?: boolean };
}

/** One step in its current round. A step that has not been reached has no state. */
export type StepState = { [Kind in Step["kind"]]: CommonState & { kind: Kind } & FieldsOfKind[Kind] }[Step["kind"]];
export type StateOf<Kind extends Step["kind"]> = StepState & { kind: Kind };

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

/** The round as people count it. A resume begins a new one too, though nobody has sent the step back. */
export const countedRound = ({ round, resumed = 0 }: Pick<CommonState, "round" | "resumed">): number => round - resumed;
/** Whether what waits for the step may go on. */
export const hasPassed = (state: StepState | undefined): boolean =>
  state?.status === "done" || state?.isPassedOver === true;
/** A gate that was rejected is `done`, and must not be shown as if it had been approved. */
export const wasRejected = (step: { kind?: string; status: StepStatus; result?: string | null }): boolean =>
  step.kind === "gate" && step.status === "done" && step.result === "reject";
export const hasFailed = (state: StepState | undefined): boolean => state?.status === "failed" && !state.isPassedOver;
/** Whether a step has finished that may have left files in the workspace. */
export function hasWorked(steps: Map<string, StepState>): boolean {
  for (const { kind, status } of steps.values()) {
    if (status === "done" && ["agent", "script", "capability"].includes(kind)) return true;
  }
  return false;
}

export const outOf = (state: StepState): string | undefined => ("out" in state ? state.out : undefined);
export const loopsOf = (state: StepState): number => ("loops" in state && state.loops) || 0;
export const wasInterrupted = (state: StepState): boolean => "interrupted" in state && state.interrupted === true;
