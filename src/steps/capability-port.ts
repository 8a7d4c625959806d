import type { Run } from "../core/state.js";
import type { StepTask, Success } from "../core/task.js";
import type { CapabilityStep, Json, JsonObject } from "../definition/plan.js";
import type { TaskContext } from "../engine/executor-port.js";

export interface CapabilityContext {
  run: Readonly<Run>;
  /** The step's key, such as `each[3]/file`. */
  step: string;
  /** The same for every attempt at this step in this round. Give it to a service that can drop repeats. */
  idempotencyKey: string;
  /** Aborted on cancel, timeout and shutdown. */
  signal: AbortSignal;
}

/**
 * What a `capability` step calls, with its `with` arguments filled in. Text becomes the step's result. Other data
 * becomes its outputs, and as JSON its result. Throwing fails the step with that message.
 */
export type Capability = (
  args: JsonObject,
  context: CapabilityContext,
) => Json | undefined | Promise<Json | undefined> | Promise<void>;

/** Every capability that a step can call, built in or registered. */
export interface Capabilities {
  /** What this process lacks to make the step's call, if anything. */
  missing(step: CapabilityStep): string | undefined;
  call(task: StepTask<CapabilityStep>, context: TaskContext): Promise<Success>;
}
