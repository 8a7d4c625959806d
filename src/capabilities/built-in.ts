import type { Services } from "../app/services-port.js";
import type { Run } from "../core/state.js";
import type { Success } from "../core/task.js";
import type { Arguments, JsonObject, Plan } from "../definition/plan.js";
import type { Lookup } from "../definition/render.js";
import type { CapabilitySignature } from "../definition/signature.js";
import type { TaskContext } from "../engine/executor-port.js";

/** A capability that ships with Cuegate. Its file is loaded with every definition, so `run` imports its libraries itself. */
export interface BuiltIn extends CapabilitySignature {
  /** Throwing fails the step with that message. */
  run(call: Call): Promise<Omit<Success, "ok">>;
}

export interface Call {
  /** The step's `with`, filled in. */
  args: JsonObject;
  /** The same as it was written, for an argument whose references must not become plain text. */
  written: Arguments;
  lookup: Lookup;
  run: Run;
  /** The workflow that the step is written in, which for a child is not the run's. */
  plan: Plan;
  context: TaskContext;
  services: Services;
}
