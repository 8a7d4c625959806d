import type { Services } from "../../app/services-port.js";
import { backOffMs } from "../../system/back-off.js";
import type { Platform } from "../platform-port.js";
import type { Target } from "../present/rendered-message.js";
import { type AttemptResult, DeliveryAttempt } from "./delivery-attempt.js";
import { followMove } from "./moves.js";
import { type Candidate, nextMessage } from "./next-message.js";

const BACK_OFF = { firstMs: 250, longestMs: 30_000 };
/** Timers overflow past 24 days, and a long wait is simply taken up again. */
const MAX_SLEEP_MS = 60 * 60_000;

export interface QueueDeps {
  services: Services;
  platform: Platform;
  /** As the config is now. */
  target(): Target;
  onAttempt(result: AttemptResult): void;
  /** Called in the same tick as the queue's last look at its work, so that no entry is left behind. */
  onEmpty(): void;
}

/** One chat's queue. It makes one call at a time, and lives only while it has entries or a pause to keep. */
export class ChatQueue {
  readonly finished: Promise<void>;
  /** The attempt that is under way, up to the commit of its receipt. */
  current: Promise<unknown> = Promise.resolve();
  /** The end of a `retry_after`. Times here are monotonic, so that a clock set back does not silence the chat. */
  private blockedUntil = 0;
  /** Each with how often it was woken, to tell whether entries came during a read. */
  private readonly conversations = new Map<string, number>();
  private readyAt = 0;
  private failures = 0;
  private deadline = Number.POSITIVE_INFINITY;
  private wasWoken = false;
  private pause?: { endsOnWake: boolean; end(): void };

  constructor(
    private readonly deps: QueueDeps,
    first: string,
  ) {
    this.wake(first);
    this.finished = this.work();
  }

  wake(conversation: string): void {
    this.conversations.set(conversation, (this.conversations.get(conversation) ?? 0) + 1);
    this.wasWoken = true;
    if (this.pause?.endsOnWake) this.pause.end();
  }

  /** Cuts a back-off short, as the platform has been heard from. */
  retryNow(): void {
    if (this.failures === 0) return;
    this.failures = this.readyAt = 0;
    this.pause?.end();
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
    this.pause?.end();
  }

  private get isClosing(): boolean {
    return this.deadline !== Number.POSITIVE_INFINITY;
  }

  private async work(): Promise<void> {
    const { services, onEmpty } = this.deps;
    for (;;) {
      const startAt = Math.max(this.readyAt, this.blockedUntil);
      const isDrained = this.conversations.size === 0 && (this.isClosing || startAt <= performance.now());
      if (isDrained || Math.max(startAt, performance.now()) >= this.deadline) break;
      try {
        await (startAt > performance.now() ? this.sleep(startAt, false) : this.deliverNext());
      } catch (error) {
        if (!this.isClosing) services.log.error({}, `delivery paused: ${this.deps.target().data.failure(error)}`);
        this.backOff();
      }
    }
    onEmpty();
  }

  private async deliverNext(): Promise<void> {
    const { services, platform, onAttempt } = this.deps;
    this.wasWoken = false;
    const next = await this.choose();
    if (!next) return;
    const { entry, isUrgent, dueAt, notBefore } = next;
    if (notBefore > Date.now()) this.blockFor(notBefore - Date.now());
    if (this.isBlocked || performance.now() >= this.deadline) return;
    if (!isUrgent && !this.isClosing) {
      const wait = Math.max(0, dueAt - Date.now()) || (platform.redrawInMs?.(entry.conversation) ?? 0);
      if (wait > 0) return this.wasWoken ? undefined : this.sleep(performance.now() + wait, true);
    }
    if (await followMove(services, entry.conversation)) return onAttempt({ outcome: "moved" });

    const attempt = new DeliveryAttempt(platform, this.deps.target(), entry).deliver();
    this.current = attempt.catch(() => {});
    const result = await attempt;
    if (result.outcome === "unreachable") this.backOff();
    if (result.outcome === "answered") this.failures = 0;
    if (result.outcome === "rate-limited") this.blockFor(Math.max(result.waitMs, BACK_OFF.firstMs));
    if (result.outcome !== "idle") {
      this.readyAt = Math.max(this.readyAt, performance.now() + (platform.paceMs?.(entry.conversation) ?? 0));
    }
    onAttempt(result);
  }

  private async choose(): Promise<Candidate | undefined> {
    const candidates: Candidate[] = [];
    for (const [conversation, wakes] of [...this.conversations]) {
      const candidate = await nextMessage(this.deps.services.store, conversation, this.deps.platform.unmetered);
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
    this.readyAt = performance.now() + backOffMs(++this.failures, BACK_OFF);
  }

  /** With `endsOnWake`, it is cut short when there may be new entries. */
  private sleep(until: number, endsOnWake: boolean): Promise<void> {
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        this.pause = undefined;
        resolve();
      };
      const timer = setTimeout(end, Math.max(0, Math.min(until - performance.now(), MAX_SLEEP_MS)));
      this.pause = { endsOnWake, end };
    });
  }
}
