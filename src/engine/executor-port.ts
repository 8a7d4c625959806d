import type { StepActivity } from "../core/activity.js";
import type { Run, Snapshot } from "../core/state.js";
import type { Outcome, Task } from "../core/task.js";
import type { Plan } from "../definition/plan.js";

export interface TaskContext {
  /** Aborted on cancel, timeout, revise and shutdown. The engine words the error. */
  readonly signal: AbortSignal;
  /** Stops the step's clock while it waits for a slot or a person. */
  untimed<T>(waiting: Promise<T>): Promise<T>;
  /** Adds to the run's activity log. */
  emit(activity: StepActivity): void;
  /** Keeps bytes with the run. They are committed with the outcome. */
  keep(name: string, bytes: Uint8Array): Snapshot;
  /** Puts Allow and Deny to the run's conversation, off the clock. False when there is nobody to ask. */
  askPermission(request: string): Promise<boolean>;
}

/** What readying a workspace depends on. */
export interface Entry {
  /** Some step has already finished, so the workspace may hold its work. */
  hasWorked: boolean;
  isSession: boolean;
  /** The long results that a resumed run had saved in the workspace, which another run may have replaced. */
  spills: Snapshot[];
  read(file: Snapshot): Promise<Uint8Array>;
}

/** Everything that the engine needs done outside the store. A dry run passes other executors. */
export interface Executors {
  /** What this process lacks to run the plan (an agent, a capability), each with the line to add. */
  missing(plan: Plan): string[];
  /** Readies the workspace and its `uploads/`, once each time that this process takes the run up. */
  enter(run: Run, entry: Entry): Promise<void>;
  /** Settles only when all that it started has stopped. A rejection counts as a fault with that message. */
  perform(task: Task, context: TaskContext): Promise<Outcome>;
  /** The files that a gate's glob matches now, hashed with `contentHash`. */
  fingerprint(run: Run, glob: string): Promise<Snapshot[]>;
}
