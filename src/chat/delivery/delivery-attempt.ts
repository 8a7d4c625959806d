import type { Services } from "../../app/services-port.js";
import type { DeliveryState, OutboxEntry } from "../../engine/store-port.js";
import { contentHash } from "../../system/content-hash.js";
import { messageOf } from "../../system/log.js";
import { redact } from "../../system/redact.js";
import { DeliveryError, type Markup, type Outgoing, type Platform } from "../platform-port.js";
import { present } from "../present/present.js";
import type { Part, Reader, RenderedMessage } from "../present/rendered-message.js";
import { wordsFor } from "../words/words.js";
import { recordMove } from "./moves.js";
import { type Receipt, receiptOf } from "./receipt.js";
import { postpone } from "./undelivered.js";

/** Kept free in every message, for the note on a possible repeat. */
const RESERVED_LENGTH = 24;
/** Each of these tries may leave a copy in the chat. */
const QUICK_DOUBTFUL_TRIES = 3;
/** A platform that is plainly down is tried for this long, since that can leave no copies. */
const PATIENCE_MS = 24 * 60 * 60_000;

/** What a try means for the chat's queue. */
export type Try =
  /** Nothing was asked of the platform. */
  | { outcome: "idle" }
  | { outcome: "answered" }
  | { outcome: "unreachable" }
  | { outcome: "rate-limited"; waitMs: number }
  | { outcome: "moved" };

/** Takes one outbox message one message further, and records how that went. */
export class DeliveryAttempt {
  private readonly receipt: Receipt;
  private readonly reader: Reader;
  private hasCalled = false;
  private isPosting = false;
  private isUploading = false;

  constructor(
    private readonly services: Services,
    private readonly platform: Platform,
    markup: Markup,
    private readonly entry: OutboxEntry,
  ) {
    this.receipt = receiptOf(entry);
    this.reader = {
      services,
      words: wordsFor(services.config),
      markup,
      room: platform.limits.textLength - RESERVED_LENGTH,
      fileBytes: platform.limits.fileBytes,
      canEdit: platform.edit !== undefined,
    };
  }

  async deliver(): Promise<Try> {
    let rendered: RenderedMessage;
    try {
      rendered = await present(this.reader, this.entry);
    } catch (error) {
      // One outbox message that cannot be worded must not hold up those behind it.
      await this.giveUp(error);
      return { outcome: "idle" };
    }
    let isComplete: boolean;
    try {
      isComplete = await this.advance(rendered);
    } catch (error) {
      // The platform was not asked, so the store is what failed, and that is no fault of the outbox message's.
      if (!this.hasCalled) throw error;
      return this.recover(error);
    }
    this.receipt.failingSince = this.receipt.notBefore = undefined;
    const note = this.receipt.possibleDuplicate ? "possible duplicate: an earlier try may have arrived" : undefined;
    await this.settle(isComplete ? "sent" : "pending", note);
    return { outcome: this.hasCalled ? "answered" : "idle" };
  }

  /** Says whether the outbox message is complete. */
  private async advance({ parts, card }: RenderedMessage): Promise<boolean> {
    const { receipt, platform, entry } = this;
    const ids = receipt.ids ?? [];
    const next = receipt.card ? undefined : parts[ids.length];
    if (next) {
      receipt.ids = [...ids, await this.post(next)];
      return !card && receipt.ids.length === parts.length;
    }
    if (!card) return true;
    const hash = contentHash(JSON.stringify(card)).slice(0, 16);
    if (receipt.card && (receipt.card.hash === hash || (!platform.edit && entry.notice.kind === "progress")))
      return true;
    if (receipt.card && platform.edit) {
      this.hasCalled = true;
      await platform.edit(entry.conversation, receipt.card.id, { ...card, file: undefined });
      receipt.card.hash = hash;
    } else {
      const shownAt = receipt.card?.shownAt ?? Date.now();
      // A repeat that the platform drops leaves the card as an earlier try drew it, so an edit follows.
      const isRepeat = receipt.sendingAt !== undefined || receipt.failingSince !== undefined;
      const mayBeOld = isRepeat && platform.nonceLifeMs !== undefined && platform.edit !== undefined;
      receipt.card = { id: await this.post(card), hash: mayBeOld ? "" : hash, shownAt };
      return !mayBeOld;
    }
    return true;
  }

  private async post(part: Part): Promise<string> {
    const { receipt, entry, platform } = this;
    const message = await this.load(part);
    const { sendingAt } = receipt;
    const isForgotten = sendingAt !== undefined && Math.abs(Date.now() - sendingAt) >= (platform.nonceLifeMs ?? 0);
    const isDoubtful = Boolean(receipt.doubts) || isForgotten;
    if (isDoubtful) {
      const note = `${message.text === "" ? "" : "\n"}${this.reader.words.mayRepeat}`;
      message.text += this.reader.markup([{ text: note }]);
      message.plain += note;
    }
    const posted = receipt.posted ?? 0;
    const nonce = [entry.createdAt, entry.id, posted].map((number) => number.toString(36)).join("-");
    if (!platform.unmetered && sendingAt === undefined) await this.noteSending();
    this.hasCalled = this.isPosting = true;
    const id = await platform.send(entry.conversation, message, nonce);
    receipt.posted = posted + 1;
    receipt.possibleDuplicate ||= isDoubtful || undefined;
    receipt.doubts = receipt.withoutFile = receipt.sendingAt = undefined;
    return id;
  }

  /** Whatever this try records next replaces the note, so only a crash or a failing store leaves it behind. */
  private noteSending(): Promise<void> {
    const { entry, services } = this;
    const receipt = { ...this.receipt, sendingAt: Date.now() };
    return services.store.settle(entry, { status: "pending", attempts: entry.attempts, error: entry.error, receipt });
  }

  private async load({ file, ...message }: Part): Promise<Outgoing> {
    if (!file) return message;
    const bytes = this.receipt.withoutFile ? undefined : await file.read();
    this.isUploading = bytes !== undefined;
    return bytes ? { ...message, file: { name: file.name, image: file.image, bytes } } : { ...message, ...file.excuse };
  }

  private async recover(error: unknown): Promise<Try> {
    const { receipt } = this;
    const reason: DeliveryError["reason"] =
      error instanceof DeliveryError ? error.reason : { kind: "unreachable", mayHaveArrived: true };
    if (reason.kind === "moved" && reason.from !== reason.to) {
      await recordMove(this.services, reason.from, reason.to);
      return { outcome: "moved" };
    }
    if (reason.kind === "rate-limited") {
      receipt.notBefore = Date.now() + reason.retryAfterMs;
      await this.settle("pending", this.describe(error));
      return { outcome: "rate-limited", waitMs: reason.retryAfterMs };
    }
    if (reason.kind === "unreachable") {
      await this.retryLater(error, reason.mayHaveArrived);
      return { outcome: "unreachable" };
    }
    if (reason.kind === "stale" && !this.isPosting) receipt.card = undefined;
    else if (this.isUploading) receipt.withoutFile = true;
    else return this.giveUp(error).then(() => ({ outcome: "answered" }));
    await this.settle("pending", this.describe(error));
    return { outcome: "answered" };
  }

  private async retryLater(error: unknown, mayHaveArrived: boolean): Promise<void> {
    const { receipt, entry, services } = this;
    if (receipt.failingSince === undefined) {
      services.log.warn({ conversation: entry.conversation }, `a message will be tried again: ${this.describe(error)}`);
    }
    receipt.failingSince ??= Date.now();
    if (mayHaveArrived) receipt.doubts = (receipt.doubts ?? 0) + 1;
    const lateTries = (receipt.doubts ?? 0) - QUICK_DOUBTFUL_TRIES;
    if (mayHaveArrived && lateTries >= 0) {
      await postpone(services, entry, lateTries);
      await this.giveUp(error);
    } else if (Date.now() - receipt.failingSince > PATIENCE_MS) {
      await this.giveUp(error);
    } else {
      await this.settle("pending", this.describe(error));
    }
  }

  private giveUp(error: unknown): Promise<void> {
    const { conversation, run } = this.entry;
    this.services.log.warn({ conversation, run }, `a message is undelivered: ${this.describe(error)}`);
    this.receipt.failingSince = this.receipt.withoutFile = undefined;
    return this.settle("failed", this.describe(error));
  }

  private settle(status: DeliveryState["status"], error?: string): Promise<void> {
    const attempts = this.entry.attempts + Number(this.hasCalled);
    const receipt = { ...this.receipt, triedAt: Date.now() };
    return this.services.store.settle(this.entry, { status, attempts, error, receipt });
  }

  private describe(error: unknown): string {
    return withoutSecrets(this.services, error);
  }
}

/** A platform's error may quote an address with the bot's token in it. */
export function withoutSecrets({ config }: Services, error: unknown): string {
  return redact(messageOf(error), config.secrets).slice(0, 500);
}
