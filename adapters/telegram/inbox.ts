import { setTimeout as sleep } from "node:timers/promises";
import type { Update } from "grammy/types";
import type { Cuegate } from "../../src/app/app-port.js";
import { MessageOrder } from "../../src/chat/intake/message-order.js";
import { oneLine } from "../../src/chat/markdown/span.js";
import { RecordSpace } from "../../src/engine/record-space.js";
import { StoreError } from "../../src/store/migrate.js";
import { addressOf } from "./address.js";
import { reasonOf, within } from "./failures.js";
import { type Identity, incomingOf, moveOf, type Updates } from "./incoming.js";

/** Most updates are dealt with sooner, and are never written twice. */
const JOURNAL_AFTER_MS = 15;
/** As long as Telegram itself keeps a message. */
const JOURNAL_KEPT_MS = 24 * 60 * 60_000;
/** The parts of an album come as separate updates, and nothing marks the last. */
const ALBUM_QUIET_MS = 700;
const RETRY_DELAYS_MS = [100, 1000, 5000];
/** A longer toast is gone before it can be read, so it is shown as a dialog. */
const LONGEST_TOAST = 60;

export interface Accepted {
  /** Resolves once the update, or all that it causes, is on disk. Only then may it be confirmed. */
  stored: Promise<void>;
  /** Whether it was ours. It never rejects. */
  handled: Promise<boolean>;
}

interface Job {
  updates: Updates;
  album?: string;
  completeAt: number;
  isFinished: boolean;
  journalled: Update[];
}

/**
 * Hands updates to chat: conversations side by side, each in order. One that takes a while (a download, an album, a
 * failing store) is written to a journal, so that polling can go on and a restart still finds it.
 */
export class Inbox {
  private readonly space: RecordSpace<Update>;
  private readonly queues = new MessageOrder();
  private readonly albums = new Map<string, { job: Job; handled: Promise<boolean> }>();
  private readonly open = new Map<number, { job: Job; handled: Promise<boolean> }>();
  private readonly closing = new AbortController();

  constructor(
    private readonly app: Cuegate,
    private readonly bot: Identity,
  ) {
    this.space = new RecordSpace(`telegram-inbox:${bot.me.id}`);
  }

  /** Takes up what an earlier process confirmed and did not finish. */
  async replay(): Promise<void> {
    for (const { value: update } of await this.app.operations.records.list(this.space)) {
      this.enqueue(update).job.journalled.push(update);
    }
  }

  accept(update: Update): Accepted {
    const { job, handled } = this.open.get(update.update_id) ?? this.enqueue(update);
    const stored = Promise.race([handled, sleep(JOURNAL_AFTER_MS)]).then(async () => {
      if (job.isFinished) return;
      job.journalled.push(update);
      await this.journal([update], true);
    });
    return { stored, handled };
  }

  /** Starts nothing more. What has not begun is in the journal. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.race([this.queues.drained(), sleep(1000, undefined, { ref: false })]);
  }

  private enqueue(update: Update): { job: Job; handled: Promise<boolean> } {
    // Presses have a queue of their own, so that none waits for a download.
    const message = update.message ?? update.callback_query?.message;
    const queue = `${message && addressOf(message)} ${update.message ? "messages" : "presses"}`;
    const album = update.message?.media_group_id;
    let entry = album === undefined ? undefined : this.albums.get(album);
    if (entry) {
      entry.job.updates.push(update);
    } else {
      const job: Job = { updates: [update], album, completeAt: 0, isFinished: false, journalled: [] };
      const turn = {
        conversation: queue,
        sender: String(update.message?.from?.id),
        hasVoice: Boolean(update.message?.voice),
      };
      entry = { job, handled: this.queues.run(turn, () => this.work(job)) };
    }
    if (album !== undefined) {
      entry.job.completeAt = performance.now() + ALBUM_QUIET_MS;
      this.albums.set(album, entry);
    }
    this.open.set(update.update_id, entry);
    return entry;
  }

  private async work(job: Job): Promise<boolean> {
    const { signal } = this.closing;
    try {
      while (job.completeAt > performance.now()) await sleep(job.completeAt - performance.now(), undefined, { signal });
      if (job.album !== undefined) this.albums.delete(job.album);
      const isHandled = await this.receiveWithRetries(job.updates);
      job.isFinished = true;
      if (job.journalled.length > 0) await this.journal(job.journalled, false);
      return isHandled;
    } catch (error) {
      if (!signal.aborted) this.app.log.error({}, `A Telegram message is kept for the next start: ${reasonOf(error)}`);
      return true;
    } finally {
      for (const { update_id } of job.updates) this.open.delete(update_id);
    }
  }

  private async receiveWithRetries(updates: Updates): Promise<boolean> {
    const { signal } = this.closing;
    for (let tries = 0; ; tries++) {
      signal.throwIfAborted();
      try {
        return await this.receive(updates);
      } catch (error) {
        // A full disk is waited out. Any other fault may be this update's own, and must not hold up its chat.
        const delay = RETRY_DELAYS_MS[tries] ?? (error instanceof StoreError ? RETRY_DELAYS_MS.at(-1) : undefined);
        if (delay === undefined) throw error;
        await sleep(delay, undefined, { signal });
      }
    }
  }

  private async receive(updates: Updates): Promise<boolean> {
    const { chat, log } = this.app;
    const move = moveOf(updates[0]);
    if (move) await chat.moved(move.from, move.to);
    const incoming = incomingOf(this.bot, updates);
    if (!incoming) return false;
    const { handled, notice } = await chat.receive(incoming);
    const press = updates[0].callback_query;
    if (press && handled) {
      const text = notice && oneLine(notice, 200);
      // The decision stands even when the answer comes too late, so nothing waits for it.
      this.bot.api
        .answerCallbackQuery(press.id, { text, show_alert: (text?.length ?? 0) > LONGEST_TOAST }, within())
        .catch((error: unknown) => log.debug({}, `A press on Telegram was not answered: ${reasonOf(error)}`));
    }
    return handled;
  }

  private async journal(updates: Update[], keep: boolean): Promise<void> {
    const records = updates.map((update) => {
      const key = String(update.update_id).padStart(16, "0");
      return keep ? this.space.put(key, update, Date.now() + JOURNAL_KEPT_MS) : this.space.remove(key);
    });
    await this.app.operations.commit({ records });
  }
}
