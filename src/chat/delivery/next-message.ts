import type { OutboxEntry, Store } from "../../engine/store-port.js";
import { receiptOf } from "./receipt.js";

const FIRST_PAGE = 8;
/** A new card keeps its place ahead of its run's first messages, unless the chat is this far behind. */
const NEW_CARD_MS = 2000;
const UNMETERED_REDRAW_MS = 100;

export interface Candidate {
  entry: OutboxEntry;
  /** Anything but progress. */
  isUrgent: boolean;
  dueAt: number;
  /** The end of a `retry_after` that an earlier process was given. */
  notBefore: number;
}

/** A conversation's next outbox message: the oldest that is not progress, or else the card that has waited longest. */
export async function nextMessage(
  store: Store,
  conversation: string,
  unmetered = false,
): Promise<Candidate | undefined> {
  for (let limit = FIRST_PAGE; ; limit *= FIRST_PAGE) {
    const page = await store.outbox({ conversation, status: "pending", limit });
    const notBefore = page.reduce((latest, entry) => Math.max(latest, blockedUntil(entry)), 0);
    const urgent = page.find((entry) => entry.notice.kind !== "progress" || isNewCard(entry));
    const overtaken = unmetered && urgent && page.find((entry) => isBehind(entry, urgent));
    if (urgent) return { entry: overtaken || urgent, isUrgent: true, dueAt: 0, notBefore };
    if (page.length === limit) continue;
    const cards = page.map((entry) => ({ entry, isUrgent: false, dueAt: redrawAt(entry, unmetered), notBefore }));
    return cards.sort((one, other) => one.dueAt - other.dueAt)[0];
  }
}

/** A wait that was set in the future is from before the clock went back, and says nothing of now. */
function blockedUntil(entry: OutboxEntry): number {
  const { notBefore = 0, triedAt = 0 } = receiptOf(entry);
  return triedAt > Date.now() ? 0 : notBefore;
}

function isNewCard(entry: OutboxEntry): boolean {
  return entry.receipt === undefined && Date.now() - entry.createdAt < NEW_CARD_MS;
}

/** Whether it is a progress card that has not been drawn since `outbox message` was written. */
function isBehind(entry: OutboxEntry, outboxMessage: OutboxEntry): boolean {
  const { triedAt = 0 } = receiptOf(entry);
  return entry.notice.kind === "progress" && entry.id < outboxMessage.id && triedAt <= outboxMessage.createdAt;
}

/** The longer a run takes, the less often its card is edited. Platforms may cap the edits of an old message. */
function redrawAt(entry: OutboxEntry, unmetered: boolean): number {
  const { triedAt } = receiptOf(entry);
  if (triedAt === undefined || triedAt > Date.now()) return 0;
  const age = triedAt - entry.createdAt;
  const gap = age < 60_000 ? 1000 : age < 60 * 60_000 ? 3000 : 15_000;
  return triedAt + (unmetered ? UNMETERED_REDRAW_MS : gap);
}
