import type { Services } from "../../app/services-port.js";
import type { Notice } from "../../core/notice.js";
import type { Run, Snapshot } from "../../core/state.js";
import type { Gate, GateAction } from "../../core/wait.js";
import type { RunView } from "../../engine/engine-port.js";
import { THE_OPERATOR } from "../../operations/caller.js";
import type { CallerOperations } from "../../operations/operations-port.js";
import { possibleChoices } from "../../operations/run-view.js";
import { messageOf } from "../../system/log.js";
import { blankedStart, fileWithoutSecrets, withoutSecrets } from "../../system/redact.js";
import { plain } from "../markdown/write.js";
import type { Reaction } from "../platform-port.js";

const MAX_FAILURE_LENGTH = 500;

export type FileContent = { status: "ready"; bytes: Uint8Array } | { status: "withheld" | "gone" };

/**
 * The one place where chat blanks secrets. All that leaves for a platform is read through it, before it is worded:
 * once a text has been parsed, escaped or cut in two, a secret in it can no longer be found.
 */
export class PublicData {
  constructor(private readonly services: Services) {}

  async notice(notice: Notice): Promise<Notice> {
    if (notice.kind !== "gate" && notice.kind !== "reminder") return this.blank(notice);
    // A card that was asked for again may have missed the rewrite of a decision, and its file may name other approvers.
    const gate = await this.services.operations.as(THE_OPERATOR).gate(notice.gate.token);
    return gate ? { ...notice, gate } : this.blank(notice);
  }

  async outline(run: string): Promise<RunView | undefined> {
    return this.blank(await this.services.engine.view(run, "outline"));
  }

  async run(id: string): Promise<Run | undefined> {
    return this.blank((await this.services.store.header(id))?.run);
  }

  /** Undefined for someone who has never spoken to the bot. */
  async nameOf(person: string): Promise<string | undefined> {
    return this.blank((await this.services.operations.absentCaller(person)).user?.name);
  }

  /** The person whose private conversation this is. A group has many readers, and each press is checked instead. */
  async soleReader(conversation: string): Promise<CallerOperations | undefined> {
    const { operations } = this.services;
    const caller = await operations.absentCaller(conversation);
    return caller.user?.name === undefined ? undefined : operations.as(caller);
  }

  /** What those who read a conversation can do with an open card. */
  async choicesAt(conversation: string, gate: Gate): Promise<GateAction[]> {
    const reader = await this.soleReader(conversation);
    if (!reader) return possibleChoices(gate);
    return (await reader.authorize("decide", { gate })) ? [] : possibleChoices(gate, conversation);
  }

  async file(run: string, { hash }: Snapshot): Promise<FileContent> {
    const stored = await this.services.store.blob(run, hash);
    if (!stored) return { status: "gone" };
    const bytes = fileWithoutSecrets(stored, this.services.config.secrets);
    return bytes ? { status: "ready", bytes } : { status: "withheld" };
  }

  /** What goes out in a platform's own acknowledgement, and not through the outbox. */
  reaction(reaction: Reaction): Reaction {
    const blanked = this.blank(reaction);
    return blanked.spans ? { ...blanked, notice: plain(blanked.spans) } : blanked;
  }

  /** For the log and the outbox. A platform's error may quote an address with the bot's token in it. */
  failure(error: unknown): string {
    return blankedStart(messageOf(error), this.services.config.secrets, MAX_FAILURE_LENGTH);
  }

  private blank<Value>(value: Value): Value {
    return withoutSecrets(value, this.services.config.secrets);
  }
}
