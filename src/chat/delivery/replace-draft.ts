import { setTimeout as sleep } from "node:timers/promises";
import type { OutboxEntry } from "../../engine/store-port.js";
import { DeliveryError, type Outgoing, type Platform } from "../platform-port.js";
import type { Target } from "../present/rendered-message.js";
import { receiptOf } from "./receipt.js";

/** The message in which a session's answer was being written. */
export interface Draft {
  id: string;
  /** The agent asked something below it, so the person is no longer looking there. */
  isLeftBehind: boolean;
}

/** The draft that this entry ends, if it reports the end of a session's turn and the chat shows one. */
export async function draftBefore({ services }: Target, entry: OutboxEntry): Promise<Draft | undefined> {
  const { notice, conversation, run } = entry;
  if (notice.kind !== "ended" || !notice.session) return undefined;
  const earlier = (await services.store.outbox({ run, conversation })).filter(({ id }) => id < entry.id);
  const turn = earlier.slice(earlier.findLastIndex((one) => one.notice.kind === "ended") + 1);
  const draft = turn.findLast((one) => one.notice.kind === "progress" && one.notice.draft !== undefined);
  const id = draft && receiptOf(draft).card?.id;
  if (!draft || id === undefined) return undefined;
  const isLeftBehind = turn.some((one) => one.id > draft.id && ["question", "permission"].includes(one.notice.kind));
  return { id, isLeftBehind };
}

/** Writes the message over the draft. False when it still has to be sent as a new one. */
export async function replaceDraft(
  platform: Platform,
  { words, markup }: Target,
  conversation: string,
  draft: Draft,
  message: Outgoing,
): Promise<boolean> {
  const pointer = { text: markup([{ text: words.answerIsBelow, italic: true }]), plain: words.answerIsBelow };
  try {
    await platform.edit?.(conversation, draft.id, draft.isLeftBehind ? pointer : message);
    if (!draft.isLeftBehind) return platform.edit !== undefined;
  } catch (error) {
    // Someone has deleted the draft, or it can no longer be edited.
    if (!(error instanceof DeliveryError) || !["stale", "refused"].includes(error.reason.kind)) throw error;
  }
  await sleep(platform.paceMs?.(conversation) ?? 0);
  return false;
}
