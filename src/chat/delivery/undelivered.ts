import type { Services } from "../../app/services-port.js";
import type { OutboxEntry } from "../../engine/store-port.js";
import { type Receipt, receiptOf } from "./receipt.js";

/** A platform that is plainly down is tried for this long, since that can leave no copies. */
export const GIVE_UP_AFTER_MS = 24 * 60 * 60_000;
const POSTPONED = "chat-postponed";
/** An outage can look like lost answers, so an undelivered entry gets a few more tries, this many minutes apart. */
const LATE_TRIES_MINUTES = [2, 15, 60, 360];
const AT_ONCE = 500;

type Postponed = { id: number; conversation: string; since: number; until: number };

export async function postpone({ engine }: Services, { id, conversation }: OutboxEntry, tries: number): Promise<void> {
  const minutes = LATE_TRIES_MINUTES[tries];
  if (minutes === undefined) return;
  const value: Postponed = { id, conversation, since: Date.now(), until: Date.now() + minutes * 60_000 };
  await engine.post({ records: [{ space: POSTPONED, key: String(id).padStart(16, "0"), value }] });
}

/** Queues the postponed entries whose time has come, or whose platform has answered since they failed. */
export async function requeuePostponed(
  services: Services,
  answeredAt: (conversation: string) => number,
): Promise<void> {
  const { store, engine } = services;
  for (let after: string | undefined = ""; after !== undefined; ) {
    const page = await store.records(POSTPONED, { after, limit: AT_ONCE });
    after = page[AT_ONCE - 1]?.key;
    const due = (page as { key: string; value: Postponed }[]).filter(
      ({ value }) => value.until <= Date.now() || answeredAt(value.conversation) > value.since,
    );
    if (due.length === 0) continue;
    const ids = new Set(due.map(({ value }) => value.id));
    for (const conversation of new Set(due.map(({ value }) => value.conversation))) {
      const failed = await store.outbox({ conversation, status: "failed" });
      await Promise.all(failed.filter(({ id }) => ids.has(id)).map((entry) => requeue(services, entry)));
    }
    // An entry that has failed again meanwhile has a new record, which stays.
    const drop = ({ key, value }: (typeof due)[number]): Promise<unknown> =>
      engine.post({ records: [{ space: POSTPONED, key, value: undefined, expected: value }] });
    await Promise.all(due.map(drop));
  }
}

export function requeue({ store }: Services, entry: OutboxEntry, receipt = entry.receipt): Promise<void> {
  return store.settle(entry, { status: "pending", attempts: entry.attempts, error: entry.error, receipt });
}

/** Queues a run's undelivered entries, each with its quick tries anew. */
export async function requeueRun(services: Services, run: string): Promise<number> {
  const failed = await services.store.outbox({ run, status: "failed" });
  await Promise.all(
    failed.map((entry) => {
      const receipt = receiptOf(entry);
      const next: Receipt["next"] =
        receipt.next.state === "in-doubt" ? { state: "in-doubt", lostAnswers: 1 } : receipt.next;
      return requeue(services, entry, { ...receipt, next });
    }),
  );
  return failed.length;
}
