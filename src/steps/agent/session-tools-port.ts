import type { OwnTool } from "../../agent/agent-port.js";
import type { Snapshot } from "../../core/state.js";
import type { StepTask } from "../../core/task.js";
import type { TaskContext } from "../../engine/executor-port.js";

/** What a session that has `workflows` acts with, for one turn. */
export interface SessionTools {
  tools: OwnTool[];
  /** Those that the agent has asked to send so far. */
  files: Snapshot[];
}

export type OpenSessionTools = (task: StepTask, context: TaskContext) => Promise<SessionTools | undefined>;
