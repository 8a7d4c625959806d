import { setTimeout as sleep } from "node:timers/promises";
import type { Services } from "../../app/services-port.js";
import type { Run } from "../../core/state.js";
import { within } from "../../system/within.js";
import { LiveRuns } from "../live/live-runs.js";
import { markupFor } from "../markdown/write.js";
import { DeliveryError, type Markup, type Platform } from "../platform-port.js";
import type { PublicData } from "../present/public-data.js";
import type { Target } from "../present/rendered-message.js";
import { wordsFor } from "../words/words.js";
import { ChatQueue } from "./chat-queue.js";
import type { AttemptResult } from "./delivery-attempt.js";
import { requeuePostponed } from "./undelivered.js";
import { platformOf, UnknownPlatforms } from "./unknown-platforms.js";

/** A busy run commits thousands of times a second, and each commit rewrites its card. */
const SCAN_GAP_MS = 20;
const UPKEEP_MS = 30_000;
/** A host attaches its platforms one after another. None counts as unknown until the last has been there this long. */
const ATTACHING_MS = 2000;
const CLOSING_MS = 1500;
const SETTLING_MS = 2000;
/** An indicator may last as little as five seconds. */
const TYPING_MS = 4500;
/** Kept free in every message, for the note on a possible repeat. */
const RESERVED_LENGTH = 24;

interface AttachedPlatform {
  platform: Platform;
  markup: Markup;
  queues: Map<string, ChatQueue>;
  answeredAt: number;
}

/** Empties the outbox into the attached platforms. */
export class Delivery {
  private readonly attached = new Map<string, AttachedPlatform>();
  /** A platform that is attached only now and then, such as a web chat, may have left again before the start. */
  private readonly everAttached = new Set<string>();
  private readonly live: LiveRuns;
  private readonly unknown: UnknownPlatforms;
  /** For each conversation that is shown a typing indicator, the newest run that it waits for. */
  private readonly awaitedRuns = new Map<string, string>();
  private readonly stopped = new AbortController();
  private stopListening?: () => void;
  private upkeep?: NodeJS.Timeout;
  /** Set while more platforms are likely to follow. */
  private attaching?: NodeJS.Timeout;
  private isScanning = false;
  private isScanWanted = false;

  /** `markups` are those that the shipped platforms bring, by name. */
  constructor(
    private readonly services: Services,
    private readonly data: PublicData,
    private readonly markups: Record<string, Markup>,
  ) {
    this.unknown = new UnknownPlatforms(services, (name) => this.attached.has(name));
    const canDraw = (conversation: string): boolean => canRedraw(this.platformOf(conversation)?.platform);
    this.live = new LiveRuns(services, canDraw, (work) => this.inBackground(work));
  }

  private get isOn(): boolean {
    return this.stopListening !== undefined && !this.stopped.signal.aborted;
  }

  attach(platform: Platform): () => void {
    const markup = markupFor(platform, this.markups);
    const added: AttachedPlatform = { platform, markup, queues: new Map(), answeredAt: 0 };
    const detach = (old: AttachedPlatform | undefined): void => {
      for (const queue of old?.queues.values() ?? []) queue.finishWithin(0);
      if (old && this.attached.get(platform.name) === old) this.attached.delete(platform.name);
    };
    detach(this.attached.get(platform.name));
    this.attached.set(platform.name, added);
    this.everAttached.add(platform.name);
    if (this.isOn) this.takeUp(platform.name);
    return () => detach(added);
  }

  start(): void {
    this.stopListening ??= this.services.engine.onChange((change) => {
      this.live.hear(change);
      if (change.outbox) this.scan();
    });
    this.upkeep ??= setInterval(() => this.inBackground(this.retryAndExpire()), UPKEEP_MS).unref();
    for (const name of this.everAttached) this.takeUp(name);
    this.inBackground(this.retryPostponed());
  }

  /** Looks for new outbox entries: at once when it has been quiet, and otherwise in a moment. */
  scan(): void {
    this.isScanWanted = true;
    if (!this.isScanning && this.isOn && this.attached.size > 0) this.inBackground(this.keepScanning());
  }

  /** Someone there has just spoken, so the platform is up and a reply is likely. */
  heardFrom(conversation: string): void {
    this.queueOf(conversation)?.retryNow();
    this.wake(conversation);
  }

  /** Resolves when a message that is on its way has its receipt, since an answer to it can overtake that. */
  async whenSettled(conversation: string): Promise<void> {
    await within(SETTLING_MS, this.queueOf(conversation)?.current);
  }

  /** Shows the bot as typing until the run stops, and its answer as it is written. */
  typeDuring(conversation: string, run: Run): void {
    this.live.stream(run);
    const isTyping = this.awaitedRuns.has(conversation);
    this.awaitedRuns.set(conversation, run.id);
    if (!isTyping)
      this.inBackground(this.keepTyping(conversation).finally(() => this.awaitedRuns.delete(conversation)));
  }

  async close(): Promise<void> {
    if (this.isOn) await this.wakePending().catch(() => {});
    this.stopped.abort();
    this.live.close();
    this.stopListening?.();
    clearInterval(this.upkeep);
    clearTimeout(this.attaching);
    const queues = [...this.attached.values()].flatMap((one) => [...one.queues.values()]);
    for (const queue of queues) queue.finishWithin(CLOSING_MS);
    await within(CLOSING_MS * 2, Promise.all(queues.map(({ finished }) => finished)));
  }

  /** Starts on what is waiting for a platform that has just come. */
  private takeUp(platform: string): void {
    clearTimeout(this.attaching);
    this.attaching = setTimeout(() => {
      this.attaching = undefined;
      this.scan();
    }, ATTACHING_MS).unref();
    this.scan();
    this.inBackground(this.unknown.attached(platform).then(() => this.scan()));
  }

  private async keepScanning(): Promise<void> {
    this.isScanning = true;
    try {
      while (this.isScanWanted && this.isOn) {
        this.isScanWanted = false;
        const unrouted = await this.wakePending();
        // Those of a known platform have a day, so the upkeep is soon enough for them.
        const suspects = this.attaching ? [] : unrouted.filter((conversation) => !this.unknown.isKnown(conversation));
        await this.checkUnrouted(suspects);
        await sleep(SCAN_GAP_MS);
      }
    } finally {
      this.isScanning = false;
    }
  }

  /** Gives the conversations that have entries and no platform. */
  private async wakePending(): Promise<string[]> {
    const conversations = await this.services.store.pendingConversations();
    for (const conversation of conversations) this.wake(conversation);
    return conversations.filter((conversation) => !this.platformOf(conversation));
  }

  private async checkUnrouted(conversations: string[]): Promise<void> {
    const isPatient = this.attached.size === 0 || this.attaching !== undefined;
    for (const conversation of conversations) await this.unknown.check(conversation, { isPatient });
  }

  private async retryAndExpire(): Promise<void> {
    await this.retryPostponed();
    await this.checkUnrouted(await this.wakePending());
  }

  private retryPostponed(): Promise<void> {
    const answeredAt = (conversation: string): number => this.platformOf(conversation)?.answeredAt ?? 0;
    return requeuePostponed(this.services, answeredAt).finally(() => this.scan());
  }

  private wake(conversation: string): void {
    const attached = this.platformOf(conversation);
    if (!attached || !this.isOn) return;
    const { platform, queues } = attached;
    const key = queueKey(platform, conversation);
    const existing = queues.get(key);
    if (existing) {
      existing.wake(conversation);
      return;
    }
    const onAttempt = ({ outcome }: AttemptResult): void => {
      if (outcome === "answered") attached.answeredAt = Date.now();
      if (outcome === "moved") this.scan();
    };
    const onEmpty = (): unknown => queues.delete(key);
    const target = (): Target => this.targetOf(attached);
    queues.set(key, new ChatQueue({ services: this.services, platform, target, onAttempt, onEmpty }, conversation));
  }

  private targetOf({ platform, markup }: AttachedPlatform): Target {
    return {
      services: this.services,
      data: this.data,
      words: wordsFor(this.services.config),
      markup,
      maxLength: platform.limits.textLength - RESERVED_LENGTH,
      maxFileBytes: platform.limits.fileBytes,
      recompressedBytes: platform.limits.recompressedBytes,
      canEdit: platform.edit !== undefined,
      canRedraw: canRedraw(platform),
      live: this.live,
    };
  }

  private async keepTyping(conversation: string): Promise<void> {
    while (this.isOn) {
      const platform = this.platformOf(conversation)?.platform;
      const run = this.awaitedRuns.get(conversation) ?? "";
      const status = (await this.services.store.header(run))?.run.status;
      if (!platform?.typing || (status !== "queued" && status !== "running")) return;
      if (!this.queueOf(conversation)?.isBlocked && !this.live.isShown(run)) {
        await platform.typing(conversation).catch((error) => this.respectRateLimit(conversation, error));
      }
      await sleep(TYPING_MS, undefined, { signal: this.stopped.signal });
    }
  }

  /** An indicator that fails is no loss, but its `retry_after` holds for the whole chat. */
  private respectRateLimit(conversation: string, error: unknown): void {
    if (!(error instanceof DeliveryError) || error.reason.kind !== "rate-limited") return;
    this.wake(conversation);
    this.queueOf(conversation)?.blockFor(error.reason.retryAfterMs);
  }

  canEdit(conversation: string): boolean {
    return this.platformOf(conversation)?.platform.edit !== undefined;
  }

  private platformOf(conversation: string): AttachedPlatform | undefined {
    return this.attached.get(platformOf(conversation));
  }

  private queueOf(conversation: string): ChatQueue | undefined {
    const attached = this.platformOf(conversation);
    return attached?.queues.get(queueKey(attached.platform, conversation));
  }

  private inBackground(work: Promise<void>): void {
    work.catch((error) => {
      if (this.isOn) this.services.log.error({}, `delivery: ${this.data.failure(error)}`);
    });
  }
}

const canRedraw = (platform?: Platform): boolean => platform?.edit !== undefined && !platform.printsEdits;
const queueKey = (platform: Platform, conversation: string): string => platform.queueOf?.(conversation) ?? conversation;
