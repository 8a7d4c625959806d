import type { Services } from "../../app/services-port.js";
import type { Markup, Platform } from "../platform-port.js";
import { DeliveryAttempt, type Try, withoutSecrets } from "./delivery-attempt.js";
import { followMove } from "./moves.js";
import { type Candidate, nextMessage } from "./next-message.js";

const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 30_000;
/** Timers overflow past 24 days, and a long wait is simply taken up again. */
const MAX_SLEEP_MS = 60 * 60_000;

export interface LaneHost {
  services: Services;
  platform: Platform;
  markup: Markup;
  onTry(result: Try): void;
  /** Called in the same tick as the queue's last look at its work, so that no outbox message is left behind. */
  onEmpty(): void;
}

/** One chat's queue. It makes one call at a time, and lives only while it has outbox messages or a pause to keep. */
export class ChatQueue {
  readonly finished: Promise<void>;
  /** The try that is under way, up to the commit of its receipt. */
  current: Promise<unknown> = Promise.resolve();
  /** The end of a `retry_after`. Times here are monotonic, so that a clock set back does not silence the chat. */
  private blockedUntil = 0;
  /** Each with how often it was woken, to tell whether outbox messages came during a read. */
  private readonly conversations = new Map<string, number>();
  private readyAt = 0;
  private misses = 0;
  private deadline = Number.POSITIVE_INFINITY;
  private hasNews = false;
  private nap?: { isLight: boolean; end(): void };

  constructor(
    private readonly host: LaneHost,
    first: string,
  ) {
    this.wake(first);
    this.finished = this.work();
  }

  wake(conversation: string): void {
    this.conversations.set(conversation, (this.conversations.get(conversation) ?? 0) + 1);
    this.hasNews = true;
    if (this.nap?.isLight) this.nap.end();
  }

  /** Cuts a back-off short, as the platform has been heard from. */
  retryNow(): void {
    if (this.misses === 0) return;
    this.misses = this.readyAt = 0;
    this.nap?.end();
  }

  /** While this holds, not even a typing indicator is sent. */
  get isBlocked(): boolean {
    return this.blockedUntil > performance.now();
  }

  blockFor(milliseconds: number): void {
    this.blockedUntil = Math.max(this.blockedUntil, performance.now() + milliseconds);
  }

  /** Sends what it can in this time, without holding progress back, and then stops. */
  finishWithin(milliseconds: number): void {
    this.deadline = performance.now() + milliseconds;
    this.nap?.end();
  }

  private get isClosing(): boolean {
    return this.deadline !== Number.POSITIVE_INFINITY;
  }

  private async work(): Promise<void> {
    const { services, onEmpty } = this.host;
    for (;;) {
      const startAt = Math.max(this.readyAt, this.blockedUntil);
      const isDrained = this.conversations.size === 0 && (this.isClosing || startAt <= performance.now());
      if (isDrained || Math.max(startAt, performance.now()) >= this.deadline) break;
      try {
        await (startAt > performance.now() ? this.sleep(startAt, false) : this.takeTurn());
      } catch (error) {
        if (!this.isClosing) services.log.error({}, `delivery paused: ${withoutSecrets(services, error)}`);
        this.backOff();
      }
    }
    onEmpty();
  }

  private async takeTurn(): Promise<void> {
    const { services, platform, onTry } = this.host;
    this.hasNews = false;
    const next = await this.choose();
    if (!next) return;
    const { entry, isUrgent, dueAt, notBefore } = next;
    if (notBefore > Date.now()) this.blockFor(notBefore - Date.now());
    if (this.isBlocked || performance.now() >= this.deadline) return;
    if (!isUrgent && !this.isClosing) {
      const wait = Math.max(0, dueAt - Date.now()) || (platform.redrawInMs?.(entry.conversation) ?? 0);
      if (wait > 0) return this.hasNews ? undefined : this.sleep(performance.now() + wait, true);
    }
    if (await followMove(services, entry.conversation)) return onTry({ outcome: "moved" });

    const trying = new DeliveryAttempt(services, platform, this.host.markup, entry).deliver();
    this.current = trying.catch(() => {});
    const result = await trying;
    if (result.outcome === "unreachable") this.backOff();
    if (result.outcome === "answered") this.misses = 0;
    if (result.outcome === "rate-limited") this.blockFor(Math.max(result.waitMs, FIRST_BACKOFF_MS));
    if (result.outcome !== "idle") {
      this.readyAt = Math.max(this.readyAt, performance.now() + (platform.paceMs?.(entry.conversation) ?? 0));
    }
    onTry(result);
  }

  private async choose(): Promise<Candidate | undefined> {
    const candidates: Candidate[] = [];
    for (const [conversation, wakes] of [...this.conversations]) {
      const candidate = await nextMessage(this.host.services.store, conversation, this.host.platform.unmetered);
      if (candidate) candidates.push(candidate);
      else if (this.conversations.get(conversation) === wakes) this.conversations.delete(conversation);
    }
    const notBefore = Math.max(...candidates.map((candidate) => candidate.notBefore));
    const [best] = candidates.sort(
      (one, other) =>
        Number(other.isUrgent) - Number(one.isUrgent) || one.dueAt - other.dueAt || one.entry.id - other.entry.id,
    );
    return best && { ...best, notBefore };
  }

  private backOff(): void {
    this.readyAt = performance.now() + Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** this.misses++);
  }

  /** A light sleep ends when there may be new outbox messages. */
  private sleep(until: number, isLight: boolean): Promise<void> {
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        this.nap = undefined;
        resolve();
      };
      const timer = setTimeout(end, Math.max(0, Math.min(until - performance.now(), MAX_SLEEP_MS)));
      this.nap = { isLight, end };
    });
  }
}
