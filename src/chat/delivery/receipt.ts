import type { OutboxEntry } from "../../engine/store-port.js";

/** How far an outbox message has got. It is kept in the outbox, so it outlasts a restart. */
export type Receipt = {
  /** Where the messages went. Their ids mean nothing after a move. */
  conversation?: string;
  /** The ids of the parts that have been sent. */
  ids?: string[];
  /** The card, a hash of what it shows, and when it first did. */
  card?: { id: string; hash: string; shownAt: number };
  /** Messages posted for the outbox message in all, which numbers the next one's nonce. */
  posted?: number;
  triedAt?: number;
  /** Since when every try has failed. */
  failingSince?: number;
  /** The end of the platform's `retry_after`. */
  notBefore?: number;
  /** When a try at the next message began whose outcome was never recorded. */
  sendingAt?: number;
  /** Tries at the next message that may have arrived. */
  doubts?: number;
  /** The platform refused the next part's file, so that is named instead. */
  withoutFile?: boolean;
  possibleDuplicate?: boolean;
};

export function receiptOf({ receipt, conversation }: OutboxEntry): Receipt {
  const kept = (receipt ?? {}) as Receipt;
  return kept.conversation === conversation ? kept : { conversation, posted: kept.posted };
}
