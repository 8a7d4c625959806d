import type { OutboxMessage, Rewrite } from "../../core/notice.js";
import type { Actor } from "../../core/state.js";
import type { RecordWrite } from "../../core/task.js";
import type { Json } from "../../definition/plan.js";
import type { Answer, Refusal } from "../../engine/command.js";
import type { Caller, Identity } from "../../operations/caller.js";
import type { Request } from "../../operations/commands.js";
import type { CallerOperations, ExtraWrites, InterfaceServices } from "../../operations/operations-port.js";
import type { Delivery } from "../delivery/delivery.js";
import { excerptOf } from "../excerpt.js";
import { paragraphs, type Rich, spansOf } from "../markdown/span.js";
import { plain } from "../markdown/write.js";
import type { Incoming, Reaction, Sender } from "../platform-port.js";
import type { Reply } from "../present/rendered-message.js";
import { type Words, wordsFor } from "../words/words.js";
import type { Shared } from "./intake-port.js";

/** One incoming event on its way to its one commit, which holds its key, its command and its replies. */
export class Context {
  readonly services: InterfaceServices;
  readonly delivery: Delivery;
  /** What the sender can do here. */
  readonly operations: CallerOperations;
  readonly sender: Sender;
  readonly conversation: string;
  readonly isAdmin: boolean;
  readonly isAllowed: boolean;
  readonly words: Words;
  readonly reaction: Reaction = { handled: true };
  /** These go into the commit, whether the command is accepted or refused. */
  readonly records: RecordWrite[] = [];
  readonly outbox: OutboxMessage[] = [];
  readonly rewrites: Rewrite[] = [];

  constructor(
    readonly shared: Shared,
    standing: Pick<Identity, "isAdmin" | "isAllowed">,
    readonly incoming: Incoming,
  ) {
    this.services = shared.services;
    this.delivery = shared.delivery;
    this.operations = shared.services.operations.as(callerOf(incoming));
    this.sender = incoming.sender;
    this.conversation = incoming.conversation;
    this.isAdmin = standing.isAdmin;
    this.isAllowed = standing.isAllowed;
    this.words = wordsFor(shared.services.config);
  }

  get actor(): Actor {
    const { id, name, operator } = this.sender;
    return { id, name, operator };
  }

  /** Where the sender alone reads. */
  get privateConversation(): string {
    return this.sender.operator ? this.conversation : this.sender.id;
  }

  /** The same event under a key of its own, for a message that starts several workflows. */
  branch(name: string): Context {
    return new Context(this.shared, this, { ...this.incoming, key: `${this.incoming.key}:${name}` });
  }

  async mayStart(workflow: string): Promise<boolean> {
    return !(await this.operations.authorize("start", this.services.catalog.find(workflow) ?? { name: workflow }));
  }

  /** `receipt` is posted if the command is accepted, unless the platform has a notice to say it in. `warning` is anyway. */
  send(request: Request, receipt?: Rich, warning?: Rich, ifAccepted: ExtraWrites = {}): Promise<Answer> {
    const said = [!this.incoming.notices && receipt, warning].filter(Boolean);
    return this.operations.send(request, {
      key: this.incoming.key,
      outbox: [...said.map((rich) => this.outboxMessage(rich, { silent: rich === receipt })), ...this.outbox],
      records: [...this.records, ...(ifAccepted.records ?? [])],
      rewrites: [...this.rewrites, ...(ifAccepted.rewrites ?? [])],
    });
  }

  /** The start of something that was typed, to quote in a reply. */
  excerpt(text: string, length: number): string {
    return excerptOf(this.services, text, length);
  }

  /** Says this to the sender alone where that is possible, and otherwise nothing. */
  notify(rich: Rich): void {
    if (!this.incoming.notices) return;
    this.reaction.spans = spansOf(rich);
    this.reaction.notice = plain(this.reaction.spans);
  }

  /** Ends an event that sends no command. */
  async answer(rich: Rich, extras: Pick<Reply, "buttons" | "silent"> = {}): Promise<void> {
    if (this.incoming.notices && !extras.buttons?.length) this.notify(rich);
    else this.outbox.unshift(this.outboxMessage(rich, extras));
    await this.commit();
  }

  /** `subject` is the workflow or run that was named. */
  async refuse(refusal: Refusal, subject: string, advice?: Rich): Promise<void> {
    if (refusal.refused !== "duplicate") await this.answer(paragraphs(this.words.refusal(refusal, subject), advice));
  }

  /** Even a refusal keeps its key: the same event must not succeed when it comes again later. */
  async commit(): Promise<void> {
    const { outbox, records, rewrites } = this;
    await this.services.operations.commit({ key: this.incoming.key, outbox, records, rewrites });
  }

  outboxMessage(rich: Rich, extras: Omit<Reply, "spans"> = {}): OutboxMessage {
    return replyTo(this.services, this.conversation, rich, extras);
  }
}

export function callerOf({ sender, conversation }: Pick<Incoming, "sender" | "conversation">): Caller {
  const { id, name, operator, roles, authorised } = sender;
  return { user: { id, name, operator }, conversation, roles, authorised };
}

/** A reply may quote what was typed, and that may be a secret, which the store must not keep. */
export function replyTo(
  { operations }: InterfaceServices,
  conversation: string,
  rich: Rich,
  extras: Omit<Reply, "spans"> = {},
): OutboxMessage {
  const reply: Reply = { spans: operations.withoutSecrets(spansOf(rich)), ...extras };
  return { conversation, notice: { kind: "reply", message: reply as unknown as Json } };
}
