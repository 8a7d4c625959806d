import type { PastTurn } from "../../../src/agent/agent-port.js";
import { withoutReasoning } from "../../../src/agent/answer-reader.js";
import { estimateTokens } from "../../../src/steps/agent/history.js";
import type { Completion, Message } from "./request.js";
import { type ToolCall, textOf } from "./tool-calls.js";

export type UserMessage = Extract<Message, { role: "user" }>;

/** Anthropic caches a prefix only up to such a mark. */
const CACHE_MARK = { anthropic: { cacheControl: { type: "ephemeral" } } };
const NO_REPLY = "(no reply)";

/**
 * What the model is shown. It only ever grows: providers bind thinking blocks to all that came before them, and cache
 * by prefix. To make room, start a new one.
 */
export class Memory {
  private readonly messages: Message[] = [];
  /** How many messages are the system prompt and a session's earlier turns, which the next conversation repeats. */
  private readonly shared: number;
  /** How many messages the last answered request had, and how many tokens the provider counted in them. */
  private answered = { messages: 0, tokens: 0 };

  constructor(
    readonly system: string | undefined,
    readonly history: PastTurn[] = [],
  ) {
    if (system) this.add({ role: "system", content: system });
    for (const { user, assistant } of history) {
      this.add(userMessage(user));
      this.add({ role: "assistant", content: [{ type: "text", text: assistant || NO_REPLY }] });
    }
    this.shared = this.messages.length;
  }

  get last(): Message | undefined {
    return this.messages.at(-1);
  }

  add(message: Message): void {
    this.messages.push(message);
  }

  /** Takes back the last message, which the provider refused. Nothing is bound to it yet. */
  withdraw(): Message {
    return this.messages.pop() as Message;
  }

  /** Call it before the reply is added. */
  markAnswered(inputTokens = 0): void {
    this.answered = { messages: this.messages.length, tokens: inputTokens };
  }

  /** With four marks at most, which is Anthropic's limit. The last request's is repeated, as it looks back only 20 blocks. */
  prompt(needsMarks: boolean): Message[] {
    if (!needsMarks) return [...this.messages];
    const marked = [this.system ? 1 : 0, this.shared, this.answered.messages, this.messages.length];
    return this.messages.map((message, index) =>
      marked.includes(index + 1) ? { ...message, providerOptions: CACHE_MARK } : message,
    );
  }

  /** The size of the next request: what the provider has counted, and an estimate of the rest. */
  tokens(toolTokens: number): number {
    const { messages, tokens } = this.answered;
    const uncounted = this.messages.slice(tokens > 0 ? messages : 0);
    return uncounted.reduce((sum, message) => sum + estimateTokens(describe(message)), tokens || toolTokens);
  }

  /** What was said and done since the first prompt, as plain text without reasoning. */
  log(withHistory: boolean): string {
    const history = withHistory ? this.messages.slice(this.system ? 1 : 0, this.shared) : [];
    const own = [...history, ...this.messages.slice(this.shared + 1)];
    return own.map((message) => `[${message.role}]\n${describe(message)}`).join("\n\n");
  }

  /** Whether the text is in a prompt or a tool's result, whatever its spacing. */
  wasShown(text: string): boolean {
    const squeeze = (spaced: string): string => spaced.replace(/\s+/g, "");
    const wanted = squeeze(text);
    return this.messages.some((message) => message.role !== "assistant" && squeeze(describe(message)).includes(wanted));
  }
}

export function userMessage(text: string): UserMessage {
  return { role: "user", content: [{ type: "text", text }] };
}

/** A reply as it goes back to its provider: with its reasoning and signatures, and its calls as they were read. */
export function assistantMessage(reply: Completion["content"], calls: ToolCall[]): Message {
  const content: Extract<Message, { role: "assistant" }>["content"] = [];
  const unplaced = [...calls];
  for (const part of reply) {
    const providerOptions = part.providerMetadata;
    const call = part.type === "tool-call" ? unplaced.shift() : undefined;
    if (call)
      content.push({ type: "tool-call", toolCallId: call.id, toolName: call.name, input: call.input, providerOptions });
    else if (part.type === "reasoning") content.push({ type: "reasoning", text: part.text, providerOptions });
    else if (part.type === "text" && part.text.trim()) content.push({ type: "text", text: part.text, providerOptions });
  }
  // Providers refuse a message that says nothing.
  if (content.every(({ type }) => type === "reasoning")) content.push({ type: "text", text: NO_REPLY });
  return { role: "assistant", content };
}

function describe({ role, content }: Message): string {
  if (typeof content === "string") return content;
  const lines = content.map((part) => {
    if (part.type === "text") return role === "assistant" ? withoutReasoning(part.text) : part.text;
    if (part.type === "tool-call") return `Called ${part.toolName} with ${JSON.stringify(part.input)}`;
    return part.type === "tool-result" ? `Result of ${part.toolName}: ${textOf(part.output)}` : "";
  });
  return lines.filter(Boolean).join("\n");
}
