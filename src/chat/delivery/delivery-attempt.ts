import { setTimeout as sleep } from "node:timers/promises";
import type { DeliveryState, OutboxEntry } from "../../engine/store-port.js";
import { contentHash } from "../../system/content-hash.js";
import { DeliveryError, type Outgoing, type Platform } from "../platform-port.js";
import type { Part, RenderedMessage, Target } from "../present/rendered-message.js";
import { SHOWN_GATES, shownAs } from "../shown-gates.js";
import { recordMove } from "./moves.js";
import { type LastTry, mayRepeat, outageOf, type Receipt, receiptOf } from "./receipt.js";
import { draftBefore, replaceDraft } from "./replace-draft.js";
import { reportRefusedAddress, reportUndelivered } from "./report-undelivered.js";
import { GIVE_UP_AFTER_MS, postpone } from "./undelivered.js";

/** Each of these tries may leave a copy in the chat. */
const MAX_QUICK_LOST_ANSWERS = 3;
/** An upload that fails this often in a row, or once after this long, makes way for the messages behind it. */
const UPLOAD_PATIENCE = { tries: 3, ms: 30_000 };

/** What an attempt means for the chat's queue. */
export type AttemptResult =
  /** Nothing was asked of the platform. */
  | { outcome: "idle" }
  | { outcome: "answered" }
  | { outcome: "unreachable" }
  | { outcome: "rate-limited"; waitMs: number }
  | { outcome: "moved" };

/** Sends the next part of an outbox entry, or draws its card, and stores the result. */
export class DeliveryAttempt {
  private readonly receipt: Receipt;
  /** What the platform was last asked to do. */
  private call?: "send" | "edit";

  constructor(
    private readonly platform: Platform,
    private readonly target: Target,
    private readonly entry: OutboxEntry,
  ) {
    this.receipt = receiptOf(entry);
  }

  async deliver(): Promise<AttemptResult> {
    if (!(await this.target.services.operations.mayReceive(this.entry))) {
      await reportRefusedAddress(this.target.services, this.entry);
      return this.withhold();
    }
    let rendered: RenderedMessage;
    try {
      // With the Markdown parser, which a program that only runs workflows never needs.
      const { present } = await import("../present/present.js");
      rendered = await present(this.target, this.entry);
    } catch (error) {
      // One entry that cannot be worded must not hold up those behind it.
      await this.giveUp(error);
      return { outcome: "idle" };
    }
    let isComplete: boolean;
    try {
      isComplete = await this.sendNext(rendered);
    } catch (error) {
      // The platform was not asked, so the store is what failed, and that is no fault of the entry's.
      if (!this.call) throw error;
      return this.recover(error);
    }
    if (this.call === "send") await this.noteShownGate();
    const note = this.receipt.possibleDuplicate ? "possible duplicate: an earlier try may have arrived" : undefined;
    await this.settle(isComplete ? "sent" : "pending", settled(), note);
    return { outcome: this.call ? "answered" : "idle" };
  }

  /** The entry is done with, and is never offered for a resend. Only a gate that now waits unseen is worth a word. */
  private async withhold(): Promise<AttemptResult> {
    const { entry, receipt, target } = this;
    const cause = "that person does not have access";
    const isUnseenGate = entry.notice.kind === "gate" && !receipt.card;
    if (isUnseenGate) await reportUndelivered(target.services, entry, cause, { canResend: false });
    await this.settle("sent", { outcome: "withheld", at: Date.now() }, `withheld: ${cause}`);
    return { outcome: "idle" };
  }

  /** Says whether the entry is complete. */
  private async sendNext({ parts, card }: RenderedMessage): Promise<boolean> {
    const { receipt } = this;
    const part = receipt.card ? undefined : parts[receipt.ids.length];
    if (!part) return card ? this.draw(card) : true;
    receipt.ids = [...receipt.ids, (await this.writeOverDraft(part)) ?? (await this.sendPart(part))];
    return !card && receipt.ids.length === parts.length;
  }

  /** A streamed answer ends as one message, so the first part of a session's ending goes where its draft is. */
  private async writeOverDraft({ file, ...message }: Part): Promise<string | undefined> {
    const { platform, target, entry, receipt } = this;
    const draft = receipt.ids.length === 0 && !file ? await draftBefore(target, entry) : undefined;
    if (!draft) return undefined;
    // It counts as a send: if it is given up, the answer has not been seen.
    this.call = "send";
    return (await replaceDraft(platform, target, entry.conversation, draft, message)) ? draft.id : undefined;
  }

  /** Says whether the chat is sure to show the card as it is now. */
  private async draw({ file: _, ...card }: Part): Promise<boolean> {
    const { receipt, platform, entry } = this;
    const shown = receipt.card;
    const hash = contentHash(JSON.stringify(card)).slice(0, 16);
    if (shown && (shown.hash === hash || (!platform.edit && entry.notice.kind === "progress"))) return true;
    if (shown && platform.edit) {
      this.call = "edit";
      await platform.edit(entry.conversation, shown.id, card);
      receipt.card = { ...shown, hash };
      receipt.next = { state: "unsent" };
      return true;
    }
    const shownAt = shown?.shownAt ?? Date.now();
    // A repeat that the platform drops leaves the card as an earlier try drew it, so an edit follows.
    const isRepeat = receipt.next.state === "sending" || outageOf(receipt) !== undefined;
    const mayBeOld = isRepeat && platform.nonceLifeMs !== undefined && platform.edit !== undefined;
    receipt.card = { id: await this.send(card), hash: mayBeOld ? "" : hash, shownAt };
    return !mayBeOld;
  }

  /** A file that cannot be sent is named instead, so that it never holds up the gate behind it. */
  private async sendPart({ file, ...message }: Part): Promise<string> {
    if (!file) return this.send(message);
    const content = await file.read();
    if (content.status !== "ready") {
      return this.send({ ...message, ...file.fallback(content.status === "withheld" ? "withheld" : "not-sent") });
    }
    const { conversation, run } = this.entry;
    const startedAt = performance.now();
    try {
      return await this.send({ ...message, file: { name: file.name, image: file.image, bytes: content.bytes } });
    } catch (error) {
      if (!this.call || !this.isHopelessUpload(error, performance.now() - startedAt)) throw error;
      // If the words fail too, the platform is down and the file was not to blame. It is then tried again, as it is.
      await sleep(this.platform.paceMs?.(conversation) ?? 0);
      const id = await this.send({ ...message, ...file.fallback("not-sent") });
      const { services, data } = this.target;
      services.log.warn({ conversation, run }, `${file.name} could not be sent: ${data.failure(error)}`);
      return id;
    }
  }

  private isHopelessUpload(error: unknown, tookMs: number): boolean {
    const { kind } = reasonOf(error);
    if (kind !== "unreachable") return kind === "refused" || kind === "stale";
    return (outageOf(this.receipt)?.tries ?? 0) + 1 >= UPLOAD_PATIENCE.tries || tookMs > UPLOAD_PATIENCE.ms;
  }

  private async send(message: Outgoing): Promise<string> {
    const { receipt, entry, platform } = this;
    const isDoubtful = mayRepeat(receipt, platform.nonceLifeMs);
    const nonce = [entry.createdAt, entry.id, receipt.posted].map((number) => number.toString(36)).join("-");
    if (!platform.unmetered && receipt.next.state === "unsent") await this.storeSending();
    this.call = "send";
    const id = await platform.send(entry.conversation, isDoubtful ? this.markedAsRepeat(message) : message, nonce);
    receipt.posted += 1;
    receipt.possibleDuplicate ||= isDoubtful;
    receipt.next = { state: "unsent" };
    return id;
  }

  /** Notes which gate the newest message is about, for whoever replies to it. */
  private async noteShownGate(): Promise<void> {
    const { notice, conversation } = this.entry;
    const id = this.receipt.card?.id ?? this.receipt.ids.at(-1);
    if ((notice.kind !== "gate" && notice.kind !== "reminder") || notice.gate.status !== "open" || !id) return;
    const { token, expiresAt } = notice.gate;
    await this.target.services.operations.commit({
      records: [SHOWN_GATES.put(shownAs(conversation, id), token, expiresAt)],
    });
  }

  private markedAsRepeat(message: Outgoing): Outgoing {
    const { words, markup } = this.target;
    const note = `${message.text === "" ? "" : "\n"}${words.mayRepeat}`;
    return { ...message, text: message.text + markup([{ text: note }]), plain: message.plain + note };
  }

  /** Only in the store: whatever this attempt records next replaces it. */
  private storeSending(): Promise<void> {
    const { entry, target } = this;
    const receipt: Receipt = { ...this.receipt, next: { state: "sending", since: Date.now() } };
    return target.services.store.settle(entry, {
      status: "pending",
      attempts: entry.attempts,
      error: entry.error,
      receipt,
    });
  }

  private async recover(error: unknown): Promise<AttemptResult> {
    const { receipt, target } = this;
    const reason = reasonOf(error);
    const cause = target.data.failure(error);
    if (reason.kind === "moved" && reason.from !== reason.to) {
      await recordMove(target.services, reason.from, reason.to);
      return { outcome: "moved" };
    }
    if (reason.kind === "rate-limited") {
      const at = Date.now();
      const until = at + reason.retryAfterMs;
      await this.settle("pending", { outcome: "rate-limited", at, until, outage: outageOf(receipt) }, cause);
      return { outcome: "rate-limited", waitMs: reason.retryAfterMs };
    }
    if (reason.kind === "unreachable") {
      await this.retryLater(error, reason.mayHaveArrived);
      return { outcome: "unreachable" };
    }
    if (reason.kind === "stale" && this.call === "edit") {
      // The next attempt posts a new card.
      receipt.card = undefined;
      receipt.next = { state: "unsent" };
      await this.settle("pending", settled(), cause);
    } else {
      await this.giveUp(error);
    }
    return { outcome: "answered" };
  }

  private async retryLater(error: unknown, mayHaveArrived: boolean): Promise<void> {
    const { receipt, entry } = this;
    const { services, data } = this.target;
    const cause = data.failure(error);
    const { since = Date.now(), tries = 0 } = outageOf(receipt) ?? {};
    if (tries === 0) services.log.warn({ conversation: entry.conversation }, `a message will be tried again: ${cause}`);
    if (mayHaveArrived) {
      const lostAnswers = (receipt.next.state === "in-doubt" ? receipt.next.lostAnswers : 0) + 1;
      receipt.next = { state: "in-doubt", lostAnswers };
      const lateTries = lostAnswers - MAX_QUICK_LOST_ANSWERS;
      if (lateTries >= 0) {
        await postpone(services, entry, lateTries);
        return this.giveUp(error, { isNews: lateTries === 0 });
      }
    }
    if (Date.now() - since > GIVE_UP_AFTER_MS) return this.giveUp(error);
    await this.settle(
      "pending",
      { outcome: "unreachable", at: Date.now(), outage: { since, tries: tries + 1 } },
      cause,
    );
  }

  private async giveUp(error: unknown, { isNews = true } = {}): Promise<void> {
    const cause = this.target.data.failure(error);
    // A card that could not be edited has been seen. The report comes first, so that a crash cannot lose it.
    if (isNews && this.call !== "edit") await reportUndelivered(this.target.services, this.entry, cause);
    const { conversation, run } = this.entry;
    this.target.services.log.warn({ conversation, run }, `a message is undelivered: ${cause}`);
    await this.settle("failed", settled(), cause);
  }

  private settle(status: DeliveryState["status"], lastTry: LastTry, error?: string): Promise<void> {
    const attempts = this.entry.attempts + (this.call ? 1 : 0);
    const receipt: Receipt = { ...this.receipt, lastTry };
    return this.target.services.store.settle(this.entry, { status, attempts, error, receipt });
  }
}

const settled = (): LastTry => ({ outcome: "settled", at: Date.now() });

function reasonOf(error: unknown): DeliveryError["reason"] {
  return error instanceof DeliveryError ? error.reason : { kind: "unreachable", mayHaveArrived: true };
}
