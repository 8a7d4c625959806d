import type { OutboxEntry, Store } from "../../engine/store-port.js";
import { receiptOf, triedAt } from "./receipt.js";

const FIRST_PAGE = 8;
/** A new card keeps its place ahead of its run's first messages, unless the chat is this far behind. */
const NEW_CARD_MS = 2000;
/** A message that has waited this long is part of a backlog, as after an outage. */
const BACKLOG_MS = 10_000;
const UNMETERED_REDRAW_MS = 100;

export interface Candidate {
  entry: OutboxEntry;
  /** Anything but progress. */
  isUrgent: boolean;
  dueAt: number;
  /** The end of a `retry_after` that an earlier process was given. */
  notBefore: number;
}

/** A conversation's next entry: the oldest that is not progress, or else the card that has waited longest. */
export async function nextMessage(
  store: Store,
  conversation: string,
  unmetered = false,
): Promise<Candidate | undefined> {
  for (let limit = FIRST_PAGE; ; limit *= FIRST_PAGE) {
    const page = await store.outbox({ conversation, status: "pending", limit });
    const notBefore = page.reduce((latest, entry) => Math.max(latest, blockedUntil(entry)), 0);
    const urgent = page.find((entry) => entry.notice.kind !== "progress" || isNewCard(entry));
    const reply = urgent && (await replyAheadOf(store, urgent));
    if (reply) return { entry: reply, isUrgent: true, dueAt: 0, notBefore };
    const overtaken = unmetered && urgent && page.find((entry) => isBehind(entry, urgent));
    if (urgent) return { entry: overtaken || urgent, isUrgent: true, dueAt: 0, notBefore };
    if (page.length === limit) continue;
    const cards = page.map((entry) => ({ entry, isUrgent: false, dueAt: redrawAt(entry, unmetered), notBefore }));
    return cards.sort((one, other) => one.dueAt - other.dueAt)[0];
  }
}

/** Someone who has just spoken is answered before a backlog. Replies keep their order, and so do runs' messages. */
async function replyAheadOf(store: Store, oldest: OutboxEntry): Promise<OutboxEntry | undefined> {
  const { conversation, createdAt, notice } = oldest;
  if (notice.kind === "reply" || Date.now() - createdAt < BACKLOG_MS) return undefined;
  const [reply] = await store.outbox({ conversation, status: "pending", isReply: true, limit: 1 });
  return reply;
}

/** A wait that was set in the future is from before the clock went back, and says nothing of now. */
function blockedUntil(entry: OutboxEntry): number {
  const { lastTry } = receiptOf(entry);
  return lastTry.outcome === "rate-limited" && lastTry.at <= Date.now() ? lastTry.until : 0;
}

function isNewCard(entry: OutboxEntry): boolean {
  return entry.receipt === undefined && Date.now() - entry.createdAt < NEW_CARD_MS;
}

/** Whether it is a progress card that has not been drawn since `later` was written. */
function isBehind(entry: OutboxEntry, later: OutboxEntry): boolean {
  return entry.notice.kind === "progress" && entry.id < later.id && (triedAt(receiptOf(entry)) ?? 0) <= later.createdAt;
}

/** The longer a run takes, the less often its card is edited. Platforms may cap the edits of an old message. */
function redrawAt(entry: OutboxEntry, unmetered: boolean): number {
  const drawnAt = triedAt(receiptOf(entry));
  if (drawnAt === undefined || drawnAt > Date.now()) return 0;
  const age = drawnAt - entry.createdAt;
  const gap = age < 60_000 ? 1000 : age < 60 * 60_000 ? 3000 : 15_000;
  return drawnAt + (unmetered ? UNMETERED_REDRAW_MS : gap);
}
