import type { StatusActivity } from "./activity.js";
import type { Machine } from "./machine.js";
import type { StepState } from "./step-state.js";

/** Changes whenever the log has something new to say of a step. */
export function markOf(state: StepState): string {
  const count =
    "count" in state && state.count ? state.count.done + state.count.failed + (state.count.rejected ?? 0) : "";
  return `${state.status} ${state.round} ${state.attempt} ${count}`;
}

export function logAt({ changes, world }: Machine, { key, round, attempt }: StepState, entry: StatusActivity): void {
  changes.activity.push({ ...entry, at: world.now, step: key, round, attempt });
}

/** Adds to the activity log each status that is new since the changes were last taken. */
export function logStatuses({ run, changes, logged, world: { now: at } }: Machine): void {
  const logRun = (): void => {
    const { status, error, endedBy: by } = run;
    changes.activity.push({ type: "run", at, step: "", round: 0, attempt: 0, status, error, by });
    logged.run = status;
  };
  // A run is said to be running before its steps are, and to have stopped after they have.
  if (run.status === "running" && logged.run !== "running") logRun();
  for (const state of changes.steps.values()) {
    const { key: step, status, round, resumed, attempt, error } = state;
    const mark = markOf(state);
    if (logged.steps.get(step) === mark) continue;
    logged.steps.set(step, mark);
    if (status === "pending" && error === undefined) continue;
    const count = "count" in state && state.count ? { ...state.count } : undefined;
    changes.activity.push({ type: "step", at, step, round, attempt, status, error, count, resumed });
  }
  if (run.status !== logged.run) logRun();
}
