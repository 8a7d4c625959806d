import type { Services } from "../../src/app/services-port.js";
import type { RunView } from "../../src/engine/engine-port.js";
import { messageOf } from "../../src/system/log.js";
import { followFor } from "./tools/follow-for.js";

/** Follows runs for tool calls, and keeps them going between calls: with no bot, only a follower takes a run up. */
export class Follower {
  private readonly inBackground = new Set<string>();

  constructor(private readonly services: Services) {}

  /** The run at its next stop, or as it is when the wait or the call is over. */
  async follow(id: string, waitMs: number, signal: AbortSignal): Promise<RunView> {
    const { engine, log } = this.services;
    const run = await followFor(engine, id, waitMs, signal);
    const isLive = run.status === "queued" || run.status === "running";
    if (isLive && run.trigger.source === "mcp" && !this.inBackground.has(id)) {
      this.inBackground.add(id);
      engine
        .follow(id)
        .catch((error) => log.warn({ run: id }, messageOf(error)))
        .finally(() => this.inBackground.delete(id));
    }
    return run;
  }
}
