import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js";
import type { ServerNotification, ServerRequest } from "@modelcontextprotocol/sdk/types.js";
import type { LoggedActivity } from "../../src/operations/activity.js";
import type { CallerOperations } from "../../src/operations/operations-port.js";

export type Call = RequestHandlerExtra<ServerRequest, ServerNotification>;

/** Keeps a client from timing out while a step is silent or a person reads. */
const HEARTBEAT_MS = 5000;
/** A map can log thousands of statuses a second, and a host shows only the newest. */
const PACE_MS = 200;

/** Tells the host what a tool call's run is doing, if the host asked for progress. */
export class Progress {
  private count = 0;
  private message?: string;
  private sentAt = Number.NEGATIVE_INFINITY;
  private timer?: NodeJS.Timeout;
  private readonly over = new AbortController();
  private isWatching = false;

  constructor(
    private readonly operations: CallerOperations,
    private readonly call: Call,
  ) {
    this.sendIn(HEARTBEAT_MS);
  }

  /** Follows the run's log until `stop`. A failure to read it costs only the messages, and not the heartbeat. */
  watch(run: string): void {
    if (this.isWatching || this.call._meta?.progressToken === undefined) return;
    this.isWatching = true;
    this.follow(run).catch(() => {});
  }

  stop(): void {
    this.over.abort();
    clearTimeout(this.timer);
  }

  private async follow(run: string): Promise<void> {
    for await (const entry of this.operations.watch(run, { signal: this.over.signal })) {
      if (this.over.signal.aborted) return;
      const message = describe(entry);
      if (message === undefined) continue;
      this.message = message;
      this.sendIn(this.sentAt + PACE_MS - performance.now());
    }
  }

  private sendIn(delayMs: number): void {
    const progressToken = this.call._meta?.progressToken;
    if (progressToken === undefined) return;
    clearTimeout(this.timer);
    const send = (): void => {
      this.sentAt = performance.now();
      const params = { progressToken, progress: ++this.count, message: this.message };
      this.call.sendNotification({ method: "notifications/progress", params }).catch(() => {});
      this.sendIn(HEARTBEAT_MS);
    };
    this.timer = setTimeout(send, Math.max(0, delayMs));
  }
}

function describe(entry: LoggedActivity): string | undefined {
  if (entry.type === "tool-call") return `${entry.step}: ${entry.name}`;
  if (entry.type !== "step") return undefined;
  return `${entry.step}: ${entry.status}${entry.count ? ` ${entry.count.done}/${entry.count.total}` : ""}`;
}
