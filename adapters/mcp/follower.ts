import type { CallerRunView } from "../../src/operations/run-view.js";
import { messageOf } from "../../src/system/log.js";
import { followFor } from "../../src/tools/follow-for.js";
import type { ToolCaller } from "../../src/tools/tool.js";

/** Follows runs for tool calls, and keeps them going between calls: with no bot, only a follower takes a run up. */
export class Follower {
  private readonly inBackground = new Set<string>();

  constructor(private readonly caller: Pick<ToolCaller, "services" | "operations">) {}

  /** The run at its next stop, or as it is when the wait or the call is over. */
  async follow(id: string, waitMs: number, signal: AbortSignal): Promise<CallerRunView> {
    const { services, operations } = this.caller;
    const run = await followFor(this.caller, id, waitMs, signal);
    const isLive = run.status === "queued" || run.status === "running";
    if (isLive && run.trigger.source === "mcp" && !this.inBackground.has(id)) {
      this.inBackground.add(id);
      operations
        .follow(id)
        .catch((error) => services.log.warn({ run: id }, messageOf(error)))
        .finally(() => this.inBackground.delete(id));
    }
    return run;
  }
}
