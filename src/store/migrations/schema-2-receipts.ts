import type { Json, JsonObject } from "../../definition/plan.js";

/** A delivery receipt as schema 1 stored it. */
interface OldReceipt {
  conversation?: string;
  ids?: string[];
  card?: { id: string; hash: string; shownAt: number };
  posted?: number;
  triedAt?: number;
  failingSince?: number;
  notBefore?: number;
  sendingAt?: number;
  doubts?: number;
  possibleDuplicate?: boolean;
}

/**
 * A receipt of schema 1 with the explicit states of schema 2. Its `withoutFile` has no successor: a file that was
 * refused is offered once more, and then named instead.
 */
export function upgradeReceipt(stored: Json): JsonObject {
  const old = stored as OldReceipt;
  return {
    conversation: old.conversation ?? "",
    ids: old.ids ?? [],
    ...(old.card && { card: old.card }),
    posted: old.posted ?? 0,
    possibleDuplicate: old.possibleDuplicate ?? false,
    next: nextMessage(old),
    lastTry: lastTry(old),
  };
}

function nextMessage({ doubts, sendingAt }: OldReceipt): JsonObject {
  if (doubts) return { state: "in-doubt", lostAnswers: doubts };
  return sendingAt === undefined ? { state: "unsent" } : { state: "sending", since: sendingAt };
}

function lastTry({ triedAt: at, failingSince, notBefore }: OldReceipt): JsonObject {
  if (at === undefined) return { outcome: "none" };
  const outage = failingSince === undefined ? undefined : { since: failingSince, tries: 1 };
  // Schema 1 kept a wait that was over until the next success.
  if (notBefore !== undefined && notBefore > at)
    return { outcome: "rate-limited", at, until: notBefore, ...(outage && { outage }) };
  return outage ? { outcome: "unreachable", at, outage } : { outcome: "settled", at };
}
