import type { OutboxEntry } from "../../engine/store-port.js";

/** Whether the next message of an entry may be in the chat already. */
export type NextMessage =
  | { state: "unsent" }
  /** A send began, and its outcome is not recorded. Only a crash or a failing store leaves this behind. */
  | { state: "sending"; since: number }
  /** The answers to so many sends were lost. */
  | { state: "in-doubt"; lostAnswers: number };

/** Failed tries in a row. */
export type Outage = { since: number; tries: number };

export type LastTry =
  | { outcome: "none" }
  /** The platform answered, or was not asked. If the answer was no, the entry's status and error say so. */
  | { outcome: "settled"; at: number }
  | { outcome: "rate-limited"; at: number; until: number; outage?: Outage }
  | { outcome: "unreachable"; at: number; outage: Outage }
  /** The person whom it is for has lost their access. */
  | { outcome: "withheld"; at: number }
  /** No platform has the conversation's prefix. The entry is queued again if one is attached. */
  | { outcome: "no-platform"; at: number };

/** How far an outbox entry has got. It is stored with the entry, so it outlasts a restart. */
export type Receipt = {
  /** Where the messages went. Their ids mean nothing after a move. */
  conversation: string;
  /** The ids of the parts that have been sent. */
  ids: string[];
  /** The card, a hash of what it shows, and when it was first shown. */
  card?: { id: string; hash: string; shownAt: number };
  /** Messages posted for the entry in all, which numbers the next one's nonce. */
  posted: number;
  /** One of them went out marked as a possible repeat. */
  possibleDuplicate: boolean;
  next: NextMessage;
  lastTry: LastTry;
};

export function receiptOf({ receipt, conversation }: OutboxEntry): Receipt {
  const stored = receipt as Receipt | undefined;
  if (stored?.conversation === conversation) return stored;
  const posted = stored?.posted ?? 0;
  return {
    conversation,
    ids: [],
    posted,
    possibleDuplicate: false,
    next: { state: "unsent" },
    lastTry: { outcome: "none" },
  };
}

export function triedAt({ lastTry }: Receipt): number | undefined {
  return lastTry.outcome === "none" ? undefined : lastTry.at;
}

export function outageOf({ lastTry }: Receipt): Outage | undefined {
  return "outage" in lastTry ? lastTry.outage : undefined;
}

/** Whether the chat may hold a copy of a message whose id was never learnt. */
export function mayHaveLostCopy({ next, possibleDuplicate }: Receipt): boolean {
  return possibleDuplicate || next.state !== "unsent";
}

/** Whether a send now could show twice. A platform that has nonces drops a repeat for `nonceLifeMs`. */
export function mayRepeat({ next }: Receipt, nonceLifeMs = 0): boolean {
  // Either way, since the clock may have been set back.
  return next.state === "sending" ? Math.abs(Date.now() - next.since) >= nonceLifeMs : next.state === "in-doubt";
}
