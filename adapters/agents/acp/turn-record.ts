import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Json } from "../../../src/definition/plan.js";
import { dig } from "../../../src/definition/render.js";

const MAX_TEXT_LENGTH = 16 * 1024 * 1024;

/** What an agent has said and done in one turn. */
export class TurnRecord {
  /** Codex ends a failed turn like any other, with the error as its last words. */
  hasFailed = false;
  /** opencode ends its turn when a request is denied, and what it said before that is no answer. */
  endsOnDenial = false;
  /** What it said between tool calls. */
  private readonly messages: string[] = [""];
  private readonly calls = new Map<string, ToolCallUpdate>();
  private length = 0;
  private messageId?: string | null;

  get isTooLong(): boolean {
    return this.length > MAX_TEXT_LENGTH;
  }

  add(update: SessionUpdate): void {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      if (this.messageId && update.messageId && update.messageId !== this.messageId) this.append("\n\n");
      this.messageId = update.messageId;
      this.append(update.content.text);
    } else if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      if (update.sessionUpdate === "tool_call") this.messages.push("");
      this.calls.set(update.toolCallId, this.complete(update));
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

  /** Its last words, without the running commentary. After a report those are often just "Submitted". */
  answer(hasReported = false): string {
    const said = this.messages.map((message) => message.trim()).filter(Boolean);
    const [last = "", before = ""] = said.reverse();
    return hasReported && before.length > last.length ? before : last;
  }

  private append(text: string): void {
    this.length += text.length;
    if (text.trim()) this.endsOnDenial = false;
    if (!this.isTooLong) this.messages[this.messages.length - 1] += text;
  }
}
