import type { ModelMessage } from "ai";
import type { PastTurn } from "../../../src/agent/agent-port.js";

const DROPPED = { type: "text", value: "[Dropped to save room. Call the tool again if you need it.]" } as const;

/** What the model is shown on each request: a session's earlier turns, then this attempt's messages. */
export class Memory {
  history: PastTurn[] = [];
  readonly messages: ModelMessage[] = [];

  all(): ModelMessage[] {
    const past = this.history.flatMap(({ user, assistant }): ModelMessage[] => [
      { role: "user", content: user },
      { role: "assistant", content: assistant },
    ]);
    return [...past, ...this.messages];
  }

  /** Drops the older half of the history, or else of the tool results. False when nothing is left to drop. */
  shrink(): boolean {
    if (this.history.length > 0) {
      this.history = olderAndNewer(this.history)[1];
      return true;
    }
    const parts = this.messages.flatMap(({ role, content }) => (role === "tool" ? content : []));
    const results = parts.flatMap((part) => (part.type === "tool-result" && part.output !== DROPPED ? [part] : []));
    for (const result of olderAndNewer(results)[0]) result.output = DROPPED;
    return results.length > 0;
  }
}

function olderAndNewer<T>(items: T[]): [T[], T[]] {
  const half = Math.ceil(items.length / 2);
  return [items.slice(0, half), items.slice(half)];
}
