import type { PromptResponse } from "@agentclientprotocol/sdk";
import type { Usage } from "../../../src/core/state.js";
import type { Json } from "../../../src/definition/plan.js";
import { dig } from "../../../src/definition/render.js";

/** Counts a session's tokens, turn by turn. */
export class TurnUsage {
  private total = { inputTokens: 0, outputTokens: 0 };

  /** Hermes gives the session's total, with cached tokens in it. The others give the turn's, with those apart. */
  constructor(private readonly isRunningTotal: boolean) {}

  /** Undefined when the agent says nothing of it. */
  of(response: PromptResponse): Usage | undefined {
    const usage = dig(response as Json, ["usage"]);
    if (!usage) return undefined;
    const tokens = (field: string): number => Number(dig(usage, [field]) ?? 0) || 0;
    const [inputTokens, outputTokens] = [tokens("inputTokens"), tokens("outputTokens")];
    if (!this.isRunningTotal)
      return { inputTokens: inputTokens + tokens("cachedReadTokens") + tokens("cachedWriteTokens"), outputTokens };
    const before = this.total;
    this.total = { inputTokens, outputTokens };
    return {
      inputTokens: Math.max(0, inputTokens - before.inputTokens),
      outputTokens: Math.max(0, outputTokens - before.outputTokens),
    };
  }
}
