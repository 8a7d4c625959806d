import { setTimeout as sleep } from "node:timers/promises";
import type { Services } from "../../app/services-port.js";
import { markupFor } from "../markdown/write.js";
import { DeliveryError, type Markup, type Platform } from "../platform-port.js";
import { ChatQueue } from "./chat-queue.js";
import { withoutSecrets } from "./delivery-attempt.js";
import { within } from "./network.js";
import { requeuePostponed } from "./undelivered.js";

/** A busy run commits thousands of times a second, and each commit rewrites its card. */
const SCAN_GAP_MS = 20;
const UPKEEP_MS = 30_000;
const CLOSING_MS = 1500;
const SETTLING_MS = 2000;
/** An indicator may last as little as five seconds. */
const TYPING_MS = 4500;

interface Route {
  platform: Platform;
  markup: Markup;
  lanes: Map<string, ChatQueue>;
  answeredAt: number;
}

/** Empties the outbox into the attached platforms. */
export class Delivery {
  private readonly routes = new Map<string, Route>();
  /** The newest run that each conversation is waiting on without a card. */
  private readonly typists = new Map<string, string>();
  private readonly stopped = new AbortController();
  private stopListening?: () => void;
  private upkeep?: NodeJS.Timeout;
  private isScanning = false;
  private isScanWanted = false;

  /** `markups` are those that the shipped platforms bring, by name. */
  constructor(
    private readonly services: Services,
    private readonly markups: Record<string, Markup>,
  ) {}

  private get isOn(): boolean {
    return this.stopListening !== undefined && !this.stopped.signal.aborted;
  }

  attach(platform: Platform): () => void {
    const route: Route = { platform, markup: markupFor(platform, this.markups), lanes: new Map(), answeredAt: 0 };
    const retire = (old: Route | undefined): void => {
      for (const lane of old?.lanes.values() ?? []) lane.finishWithin(0);
      if (old && this.routes.get(platform.name) === old) this.routes.delete(platform.name);
    };
    retire(this.routes.get(platform.name));
    this.routes.set(platform.name, route);
    this.scan();
    return () => retire(route);
  }

  start(): void {
    this.stopListening ??= this.services.engine.onChange(({ outbox }) => outbox && this.scan());
    this.upkeep ??= setInterval(() => this.tend(), UPKEEP_MS).unref();
    this.tend();
  }

  /** Looks for new outbox messages: at once when it has been quiet, and otherwise in a moment. */
  scan(): void {
    this.isScanWanted = true;
    if (!this.isScanning && this.isOn && this.routes.size > 0) this.inBackground(this.keepScanning());
  }

  /** Someone there has just spoken, so the platform is up and a reply is likely. */
  heardFrom(conversation: string): void {
    this.laneOf(conversation)?.retryNow();
    this.wake(conversation);
  }

  /** Resolves when a message that is on its way has its receipt, since an answer to it can overtake that. */
  async whenSettled(conversation: string): Promise<void> {
    await within(SETTLING_MS, this.laneOf(conversation)?.current);
  }

  /** Shows the bot as typing until the run stops. */
  typeDuring(conversation: string, run: string): void {
    const isTyping = this.typists.has(conversation);
    this.typists.set(conversation, run);
    if (!isTyping) this.inBackground(this.keepTyping(conversation).finally(() => this.typists.delete(conversation)));
  }

  async close(): Promise<void> {
    if (this.isOn) await this.wakePending().catch(() => {});
    this.stopped.abort();
    this.stopListening?.();
    clearInterval(this.upkeep);
    const lanes = [...this.routes.values()].flatMap((route) => [...route.lanes.values()]);
    for (const lane of lanes) lane.finishWithin(CLOSING_MS);
    await within(CLOSING_MS * 2, Promise.all(lanes.map(({ finished }) => finished)));
  }

  private async keepScanning(): Promise<void> {
    this.isScanning = true;
    try {
      while (this.isScanWanted && this.isOn) {
        this.isScanWanted = false;
        await this.wakePending();
        await sleep(SCAN_GAP_MS);
      }
    } finally {
      this.isScanning = false;
    }
  }

  private async wakePending(): Promise<void> {
    for (const conversation of await this.services.store.pendingConversations()) this.wake(conversation);
  }

  private tend(): void {
    const answeredAt = (conversation: string): number => this.routeOf(conversation)?.answeredAt ?? 0;
    this.inBackground(requeuePostponed(this.services, answeredAt).finally(() => this.scan()));
  }

  private wake(conversation: string): void {
    const route = this.routeOf(conversation);
    if (!route || !this.isOn) return;
    const { platform, markup, lanes } = route;
    const queue = queueOf(platform, conversation);
    const existing = lanes.get(queue);
    if (existing) {
      existing.wake(conversation);
      return;
    }
    const onTry = ({ outcome }: { outcome: string }): void => {
      if (outcome === "answered") route.answeredAt = Date.now();
      if (outcome === "moved") this.scan();
    };
    const onEmpty = (): unknown => lanes.delete(queue);
    lanes.set(queue, new ChatQueue({ services: this.services, platform, markup, onTry, onEmpty }, conversation));
  }

  private async keepTyping(conversation: string): Promise<void> {
    while (this.isOn) {
      const platform = this.routeOf(conversation)?.platform;
      const status = (await this.services.store.header(this.typists.get(conversation) ?? ""))?.run.status;
      if (!platform?.typing || (status !== "queued" && status !== "running")) return;
      if (!this.laneOf(conversation)?.isBlocked) {
        await platform.typing(conversation).catch((error) => this.heed(conversation, error));
      }
      await sleep(TYPING_MS, undefined, { signal: this.stopped.signal });
    }
  }

  /** An indicator that fails is no loss, but its `retry_after` holds for the whole chat. */
  private heed(conversation: string, error: unknown): void {
    if (!(error instanceof DeliveryError) || error.reason.kind !== "rate-limited") return;
    this.wake(conversation);
    this.laneOf(conversation)?.blockFor(error.reason.retryAfterMs);
  }

  private routeOf(conversation: string): Route | undefined {
    return this.routes.get(conversation.split(":", 1)[0] ?? "");
  }

  private laneOf(conversation: string): ChatQueue | undefined {
    const route = this.routeOf(conversation);
    return route?.lanes.get(queueOf(route.platform, conversation));
  }

  private inBackground(work: Promise<void>): void {
    work.catch((error) => {
      if (this.isOn) this.services.log.error({}, `delivery: ${withoutSecrets(this.services, error)}`);
    });
  }
}

const queueOf = (platform: Platform, conversation: string): string => platform.queueOf?.(conversation) ?? conversation;
