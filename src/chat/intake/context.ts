import type { Services } from "../../app/services-port.js";
import type { OutboxMessage } from "../../core/notice.js";
import type { Actor } from "../../core/state.js";
import type { RecordWrite } from "../../core/task.js";
import type { Json } from "../../definition/plan.js";
import type { Answer, Command, Refusal } from "../../engine/command.js";
import { redact } from "../../system/redact.js";
import type { Delivery } from "../delivery/delivery.js";
import { paragraphs, type Rich, type Span, spansOf } from "../markdown/span.js";
import { plain } from "../markdown/write.js";
import type { Incoming, Reaction, Sender } from "../platform-port.js";
import type { Reply } from "../present/rendered-message.js";
import { type Words, wordsFor } from "../words/words.js";
import type { Asker } from "./access.js";

/** One incoming event on its way to its one commit, which holds its key, its command and its replies. */
export class Context implements Asker {
  readonly services: Services;
  readonly sender: Sender;
  readonly conversation: string;
  readonly isAdmin: boolean;
  readonly isAllowed: boolean;
  readonly words: Words;
  readonly reaction: Reaction = { handled: true };
  /** These go into the commit, whether the command is accepted or refused. */
  readonly records: RecordWrite[] = [];
  readonly outbox: OutboxMessage[] = [];

  constructor(
    asker: Asker,
    readonly incoming: Incoming,
    readonly delivery: Delivery,
  ) {
    this.services = asker.services;
    this.sender = asker.sender;
    this.conversation = asker.conversation;
    this.isAdmin = asker.isAdmin;
    this.isAllowed = asker.isAllowed;
    this.words = wordsFor(asker.services.config);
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
    return new Context(this, { ...this.incoming, key: `${this.incoming.key}:${name}` }, this.delivery);
  }

  /** `receipt` is posted if the command is accepted, unless the platform has a notice to say it in. */
  send(command: Command, receipt?: Rich): Promise<Answer> {
    const outbox = receipt && !this.incoming.notices ? [this.outboxMessage(receipt), ...this.outbox] : this.outbox;
    return this.services.engine.send(command, { key: this.incoming.key, outbox, records: this.records });
  }

  /** Says this to the sender alone where that is possible, and otherwise nothing. */
  notify(rich: Rich): void {
    if (!this.incoming.notices) return;
    this.reaction.spans = this.clean(rich);
    this.reaction.notice = plain(this.reaction.spans);
  }

  /** Ends a event that sends no command. */
  async answer(rich: Rich, extras: Pick<Reply, "buttons"> = {}): Promise<void> {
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
    await this.services.engine.post({ key: this.incoming.key, outbox: this.outbox, records: this.records });
  }

  outboxMessage(rich: Rich, extras: Omit<Reply, "spans"> = {}): OutboxMessage {
    const reply: Reply = { spans: this.clean(rich), ...extras };
    return { conversation: this.conversation, notice: { kind: "reply", message: reply as unknown as Json } };
  }

  private clean(rich: Rich): Span[] {
    const { secrets } = this.services.config;
    return spansOf(rich).map((span) => ({ ...span, text: redact(span.text, secrets) }));
  }
}
