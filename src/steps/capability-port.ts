import type { Run } from "../core/state.js";
import type { Json, JsonObject } from "../definition/plan.js";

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
