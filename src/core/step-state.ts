import type { Json, JsonObject, Step } from "../definition/plan.js";
import type { Exchange, MapItems, Observation, Run, StepStatus, Usage } from "./state.js";
import type { Gate, Wait } from "./wait.js";

/** What a step gives to those that refer to it. */
export interface StepValue {
  result?: string;
  /** The result is a program's output or data, and is not to be read as Markdown. */
  exact?: boolean;
  /** An object of fields, or a map's list. */
  outputs?: Json;
}

/** What the state of every kind of step has. */
export interface CommonState extends StepValue {
  /** Its id, after those of the map items and child workflows around it: `each[3]/child/review`. */
  key: string;
  id: string;
  status: StepStatus;
  round: number;
  attempt: number;
  error?: string;
  /** The open ones. */
  waits?: Wait[];
  /** The map item that it made fail. */
  item?: { map: string; key: string };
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
  /** What it answered in the round before. */
  previous?: string;
  /** It was skipped under `onFailure` for want of budget. The steps after it still run. */
  leftOut?: boolean;
}

/** Of a step that can send the run back. */
export interface LoopFields {
  /** How often it has. */
  loops?: number;
}

export interface ItemCount {
  total: number;
  done: number;
  failed: number;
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
  gate: LoopFields & {
    /** This round's gate, once it was decided or has expired. */
    gate?: Gate;
    /** The files that changed under the round before, which is why this one asks again. */
    changed?: string[];
  };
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

export const outOf = (state: StepState): string | undefined => ("out" in state ? state.out : undefined);
export const loopsOf = (state: StepState): number => ("loops" in state && state.loops) || 0;
export const wasInterrupted = (state: StepState): boolean => "interrupted" in state && state.interrupted === true;
