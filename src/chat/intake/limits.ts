import { RecordSpace } from "../../engine/record-space.js";
import type { InterfaceServices } from "../../operations/operations-port.js";
import { messageOf } from "../../system/log.js";
import { excerptOf } from "../excerpt.js";
import { lines } from "../markdown/span.js";
import { nameOf, wordsFor } from "../words/words.js";
import { type Context, replyTo } from "./context.js";
import { RateLimit } from "./rate-limit.js";

/** Those who are turned away get this many messages a minute in a conversation, so they cannot fill its queue. */
const REJECTIONS_PER_MINUTE = 5;
/** The messages past the limit that come within this time are reported together. */
const REPORT_DELAY_MS = 3000;
const QUOTED_MESSAGES = 10;

interface DroppedMessage {
  conversation: string;
  name: string;
  /** How it begins. */
  quote: string;
}

/** Messages past the limit whose senders have yet to be told, in the order in which they came. */
const DROPPED = new RecordSpace<DroppedMessage>("chat-dropped");

/** Holds each person to `commandsPerMinute`, and accounts to them for every message that this stops. */
export class Limits {
  private readonly commands = new RateLimit();
  private readonly rejections = new RateLimit();
  private dropped = 0;
  private timer?: NodeJS.Timeout;
  private reporting: Promise<void> = Promise.resolve();

  constructor(private readonly services: InterfaceServices) {}

  /** False when the sender is past the limit. They are then told, now or shortly. */
  async admit(context: Context): Promise<boolean> {
    const { incoming, sender, conversation, words } = context;
    const limit = this.services.config.limits.commandsPerMinute;
    const message = incoming.kind === "message" ? incoming : undefined;
    if (sender.operator || this.commands.take(sender.id, limit, message?.sentAt)) return true;
    if (incoming.notices || !context.isAllowed) {
      await this.turnAway(context, words.tooFast(limit));
      return false;
    }
    const text = message ? message.text || message.attachments.map(({ name }) => name).join(", ") : "";
    const quote = excerptOf(this.services, text, 40);
    const key = `${Date.now()} ${String(this.dropped++).padStart(12, "0")}`;
    context.records.push(DROPPED.put(key, { conversation, name: nameOf(context.actor), quote }));
    await context.commit();
    this.reportSoon();
    return false;
  }

  /** Answers someone who gets nothing else. */
  async turnAway(context: Context, text: string): Promise<void> {
    if (context.incoming.notices) context.notify(text);
    else if (this.rejections.take(context.conversation, REJECTIONS_PER_MINUTE)) await context.answer(text);
  }

  /** Also called at the start, for what a crash left unreported. */
  reportSoon(): void {
    this.timer ??= setTimeout(() => this.reportNow(), REPORT_DELAY_MS).unref();
  }

  async close(): Promise<void> {
    if (this.timer) this.reportNow();
    await this.reporting;
  }

  private reportNow(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.reporting = this.reporting
      .then(() => this.report())
      .catch((error) =>
        this.services.log.warn({}, `Messages past the rate limit are not yet reported: ${messageOf(error)}`),
      );
  }

  private async report(): Promise<void> {
    const { operations, config } = this.services;
    const words = wordsFor(config);
    const dropped = await operations.records.list(DROPPED);
    if (dropped.length === 0) return;
    const bySender = new Map<string, DroppedMessage & { quotes: string[] }>();
    for (const { value } of dropped) {
      const key = `${value.conversation} ${value.name}`;
      const sender = bySender.get(key) ?? { ...value, quotes: [] };
      sender.quotes.push(value.quote);
      bySender.set(key, sender);
    }
    const outbox = [...bySender.values()].map(({ conversation, name, quotes }) => {
      const listed = quotes.filter(Boolean).slice(0, QUOTED_MESSAGES);
      const text = lines(
        words.tooFast(config.limits.commandsPerMinute),
        words.notTaken(quotes.length, name),
        ...listed.map((quote) => `• ${quote}`),
        listed.length > 0 && quotes.length > listed.length && words.more(quotes.length - listed.length),
      );
      return replyTo(this.services, conversation, text);
    });
    await operations.commit({ outbox, records: dropped.map(({ key }) => DROPPED.remove(key)) });
  }
}
