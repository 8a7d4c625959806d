import type { StepActivity } from "../core/activity.js";
import type { Snapshot } from "../core/state.js";
import type { Told } from "../core/step-state.js";
import type { Chore, Outcome, StepTask } from "../core/task.js";
import type { Permission } from "../core/wait.js";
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
  /** Puts a request to the run's conversation, off the clock. False when there is nobody to ask. */
  askPermission(request: string, terms?: Pick<Permission, "scope" | "isForAdmins">): Promise<boolean>;
  /** Puts a question there, off the clock. Undefined when nobody answers. */
  askPerson(question: string, options?: string[]): Promise<string | undefined>;
  /** What people have said to the step so far, oldest first. */
  told(): Told[];
  /** Has the senders of all messages after the first `heard` told that this agent cannot take them. */
  declineMessages(heard: number): void;
}

/** What carries out a run's tasks. */
export interface Executors {
  /** What this process lacks to run the plan (an agent, a capability), each with the line to add. */
  missing(plan: Plan): string[];
  /** Settles only when all that it started has stopped. A rejection counts as a fault with that message. */
  perform(task: StepTask | Chore, context: TaskContext): Promise<Outcome>;
}
