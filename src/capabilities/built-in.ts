import type { Services } from "../app/services-port.js";
import type { Item, Run } from "../core/state.js";
import type { Success } from "../core/task.js";
import type { Arguments, CapabilityStep, JsonObject, Plan } from "../definition/plan.js";
import type { Lookup } from "../definition/render.js";
import type { CapabilitySignature } from "../definition/signature.js";
import type { TaskContext } from "../engine/executor-port.js";
import type { ToolServers } from "./tool-server-port.js";

/** A capability that ships with Cuegate. Its file is loaded with every definition, so `run` imports its libraries itself. */
export interface BuiltIn extends CapabilitySignature {
  /** What this process lacks to make the call, with the line to add. It is asked before a run starts. */
  missing?(written: Arguments, toolServers: ToolServers): string | undefined;
  /** Throwing fails the step with that message. */
  run(call: Call): Promise<Omit<Success, "ok">>;
}

export interface Call {
  /** The step's `with`, filled in. */
  args: JsonObject;
  /** The same as it was written, for an argument whose references must not become plain text. */
  written: Arguments;
  step: CapabilityStep;
  lookup: Lookup;
  item?: Item;
  run: Run;
  /** The workflow that the step is written in, which for a child is not the run's. */
  plan: Plan;
  context: TaskContext;
  services: Services;
  toolServers: ToolServers;
}
