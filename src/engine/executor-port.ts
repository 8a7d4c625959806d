import type { StepActivity } from "../core/activity.js";
import type { Snapshot } from "../core/state.js";
import type { Chore, Outcome, StepTask } from "../core/task.js";
import type { Plan } from "../definition/plan.js";
import type { BudgetShare } from "./shared-budgets.js";

export interface TaskContext {
  /** Aborted on cancel, timeout, revise and shutdown. The engine words the error. */
  readonly signal: AbortSignal;
  /** The run's budgets, which all its attempts in flight spend from. */
  readonly budget: BudgetShare;
  /** Stops the step's clock while it waits for something that is not its own work. */
  untimed<T>(waiting: Promise<T>): Promise<T>;
  /** Adds to the run's activity log. */
  emit(activity: StepActivity): void;
  /** Keeps bytes with the run, for people to see. They are committed with the outcome. */
  keep(name: string, bytes: Uint8Array): Snapshot;
  /** Puts Allow and Deny to the run's conversation, off the clock. False when there is nobody to ask. */
  askPermission(request: string): Promise<boolean>;
}

/** What carries out a run's tasks. */
export interface Executors {
  /** What this process lacks to run the plan (an agent, a capability), each with the line to add. */
  missing(plan: Plan): string[];
  /** Settles only when all that it started has stopped. A rejection counts as a fault with that message. */
  perform(task: StepTask | Chore, context: TaskContext): Promise<Outcome>;
}
