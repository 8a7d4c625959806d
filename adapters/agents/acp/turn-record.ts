import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Briefing, Reply } from "../../../src/agent/agent-port.js";
import { AnswerReader } from "../../../src/agent/answer-reader.js";
import type { Json } from "../../../src/definition/plan.js";
import { asText, dig } from "../../../src/definition/render.js";

const MAX_TEXT_LENGTH = 16 * 1024 * 1024;

/** What an agent has said and done in one turn. It goes to the activity log as it happens. */
export class TurnRecord {
  /** Codex ends a failed turn like any other, with the error as its last words. */
  hasFailed = false;
  /** opencode ends its turn when a request is denied, and what it said before that is no answer. */
  endsOnDenial = false;
  /** What it said before each tool call. */
  private readonly earlier: string[] = [];
  private reader = this.startMessage();
  /** How much of each call is in the activity log. */
  private readonly reported = new Map<string, "call" | "result">();
  private readonly calls = new Map<string, ToolCallUpdate>();
  private length = 0;
  private messageId?: string | null;

  constructor(private readonly emit: Briefing["emit"]) {}

  get isTooLong(): boolean {
    return this.length > MAX_TEXT_LENGTH;
  }

  /** It has made calls, and all have ended. To stop the turn now cuts no work short. */
  get isBetweenCalls(): boolean {
    return this.calls.size > 0 && [...this.calls.keys()].every((id) => this.reported.get(id) === "result");
  }

  add(update: SessionUpdate): void {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      if (this.messageId && update.messageId && update.messageId !== this.messageId) this.append("\n\n");
      this.messageId = update.messageId;
      this.append(update.content.text);
    } else if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      if (update.sessionUpdate === "tool_call") {
        const message = this.reader.end();
        if (message) this.earlier.push(message);
        this.reader = this.startMessage();
      }
      this.addCall(update);
    } else if (update.sessionUpdate === "session_info_update") {
      this.hasFailed ||= dig(update._meta as Json, ["codex", "threadStatus", "type"]) === "systemError";
    }
  }

  /** A permission request may give only the id of a call that was announced before. */
  complete(call: ToolCallUpdate): ToolCallUpdate {
    const known = this.calls.get(call.toolCallId);
    const given = Object.entries(call).filter(([, value]) => value !== null && value !== undefined);
    return {
      ...known,
      ...Object.fromEntries(given),
      toolCallId: call.toolCallId,
      _meta: { ...known?._meta, ...call._meta },
    };
  }

  /** Gives its messages: the last one, and those before its tool calls. */
  end(): Pick<Reply, "text" | "earlier"> {
    return { text: this.reader.end(), earlier: this.earlier };
  }

  private append(text: string): void {
    this.length += text.length;
    if (text.trim()) this.endsOnDenial = false;
    if (!this.isTooLong) this.reader.add(text);
  }

  private startMessage(): AnswerReader {
    let gap = this.earlier.length > 0 ? "\n\n" : "";
    const show = (text: string): void => {
      this.emit({ type: "text", text: gap + text });
      gap = "";
    };
    return new AnswerReader(show, false, () => this.emit({ type: "text-withdrawn" }));
  }

  private addCall(update: ToolCallUpdate): void {
    const id = update.toolCallId;
    const call = this.complete(update);
    this.calls.set(id, call);
    const name = call.title ?? call.kind ?? "tool";
    const input = (call.rawInput ?? {}) as Json;
    const hasEnded = call.status === "completed" || call.status === "failed";
    // Claude Code announces a call while its arguments are still being written.
    const isKnown = hasEnded || call.status === "in_progress" || Object.keys(input ?? {}).length > 0;
    if (isKnown && !this.reported.has(id)) {
      this.emit({ type: "tool-call", id, name, input });
      this.reported.set(id, "call");
    }
    if (hasEnded && this.reported.get(id) === "call") {
      this.emit({ type: "tool-result", id, name, output: outputOf(call), isError: call.status === "failed" });
      this.reported.set(id, "result");
    }
  }
}

function outputOf({ content, rawOutput }: ToolCallUpdate): string {
  const texts = (content ?? []).flatMap((part) => {
    if (part.type === "diff") return `Changed ${part.path}`;
    return part.type === "content" && part.content.type === "text" ? part.content.text : [];
  });
  return texts.join("\n") || asText(rawOutput as Json);
}
