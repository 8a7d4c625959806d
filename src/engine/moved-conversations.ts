import { RecordSpace } from "./record-space.js";
import type { Store } from "./store-port.js";

/** New addresses by old ones. Files go on naming the old: in `notify`, a gate's `to` or a condition. */
export const MOVES = new RecordSpace<string>("chat-moves");

export type Move = { from: string; to: string };

export async function movesIn(store: Pick<Store, "records">): Promise<Move[]> {
  return (await store.records(MOVES.name)).map(({ key, value }) => ({ from: key, to: String(value) }));
}

/** Whether this is that chat, or a topic in it. */
export const isWithin = (conversation: string, chat: string): boolean => `${conversation}:`.startsWith(`${chat}:`);

export function currentAddress(moves: Move[], conversation: string): string {
  const move = moves.find(({ from }) => isWithin(conversation, from));
  return move ? move.to + conversation.slice(move.from.length) : conversation;
}

/** The other addresses that a conversation has had, or has now. */
export function aliasesOf(moves: Move[], conversation: string | undefined): string[] {
  if (conversation === undefined) return [];
  const current = currentAddress(moves, conversation);
  const former = moves.filter(({ to }) => isWithin(current, to)).map(({ from, to }) => from + current.slice(to.length));
  return [current, ...former].filter((address) => address !== conversation);
}
