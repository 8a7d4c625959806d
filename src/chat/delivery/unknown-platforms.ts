import pLimit from "p-limit";
import type { Services } from "../../app/services-port.js";
import { type Receipt, receiptOf } from "./receipt.js";
import { reportUndelivered } from "./report-undelivered.js";
import { GIVE_UP_AFTER_MS, requeue } from "./undelivered.js";

/** By name, the platforms that have been attached in this home at some time, and those that entries have failed for. */
const ONCE_ATTACHED = "chat-platforms";
const AWAITED = "chat-awaited-platforms";

export const platformOf = (conversation: string): string => conversation.split(":", 1)[0] ?? "";

/**
 * Deals with entries whose platform is not attached. One that is set up, or has been attached before, may be back in a
 * moment, and is given a day. Any other name is a slip such as `telegarm`, and its entries fail at once. Nothing is lost
 * by that: they are queued again if the platform does appear.
 */
export class UnknownPlatforms {
  /** An entry must not fail just after its platform has come and found none to queue. */
  private readonly inTurn = pLimit(1);

  private readonly known = new Set<string>();

  constructor(
    private readonly services: Services,
    private readonly isAttached: (platform: string) => boolean,
  ) {}

  attached(platform: string): Promise<void> {
    const { store, engine } = this.services;
    return this.inTurn(async () => {
      if (!(await store.record(ONCE_ATTACHED, platform)))
        await engine.post({ records: [{ space: ONCE_ATTACHED, key: platform, value: true }] });
      if (!(await store.record(AWAITED, platform))) return;
      const failed = await store.outbox({ status: "failed" });
      const own = failed.filter(
        (entry) => platformOf(entry.conversation) === platform && receiptOf(entry).lastTry.outcome === "no-platform",
      );
      await Promise.all(own.map((entry) => requeue(this.services, entry)));
      await engine.post({ records: [{ space: AWAITED, key: platform, value: undefined }] });
    });
  }

  /** As far as earlier checks have found. */
  isKnown(conversation: string): boolean {
    return this.known.has(platformOf(conversation));
  }

  /** With `isPatient`, even a platform that nobody has heard of gets its day, as when there is nobody to tell. */
  check(conversation: string, { isPatient }: { isPatient: boolean }): Promise<void> {
    const { store, engine, config, log } = this.services;
    const platform = platformOf(conversation);
    return this.inTurn(async () => {
      if (this.isAttached(platform)) return;
      const isKnown = config.platforms[platform]?.isOn || (await store.record(ONCE_ATTACHED, platform)) !== undefined;
      if (isKnown) this.known.add(platform);
      const cutoff = isKnown || isPatient ? Date.now() - GIVE_UP_AFTER_MS : Number.POSITIVE_INFINITY;
      const [oldest] = await store.outbox({ conversation, status: "pending", limit: 1 });
      if (!oldest || oldest.createdAt > cutoff) return;

      const error = isKnown
        ? `"${platform}" has not been connected for a day`
        : `no platform called "${platform}" is set up`;
      log.warn({ conversation }, `messages to ${conversation} are undelivered: ${error}`);
      await engine.post({ records: [{ space: AWAITED, key: platform, value: true }] });
      for (const entry of await store.outbox({ conversation, status: "pending" })) {
        if (entry.createdAt > cutoff) break;
        await reportUndelivered(this.services, entry, error);
        const receipt: Receipt = { ...receiptOf(entry), lastTry: { outcome: "no-platform", at: Date.now() } };
        await store.settle(entry, { status: "failed", attempts: entry.attempts + 1, error, receipt });
      }
    });
  }
}
