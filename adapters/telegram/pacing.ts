import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { redrawTurns } from "../../src/chat/delivery/redraw-turns.js";
import { isGroup, type Target } from "./address.js";

/** Telegram allows a chat one message a second, a group 20 a minute and a bot 30 a second, and forgives short bursts. */
const BURST = 3;
const PRIVATE_INTERVAL_MS = 1100;
const GROUP_INTERVAL_MS = 3600;
const WINDOW_MS = 1020;
const PER_WINDOW = 30;
/** Progress cards take turns at a quarter of the window, so that an answer to a person does not wait behind them. */
const REDRAW_TURN_MS = 150;

export interface Pacing {
  /** How long after its last write a chat may be written to again. */
  gapMs(target: Target): number;
  /** How long until a chat has its whole burst to spare and its turn has come. A turn is used up when this gives 0. */
  redrawInMs(target: Target): number;
  /** Waits for room under the bot's overall limit, then makes the call and counts it against the chat. */
  write<T>(target: Target, call: () => Promise<T>): Promise<T>;
}

export function createPacing(): Pacing {
  /** For each chat, oldest first: when it was last written to, and when its whole burst is available again. */
  const chats = new Map<Target["chat_id"], { lastAt: number; restedAt: number }>();
  const intervalOf = (target: Target): number => (isGroup(target) ? GROUP_INTERVAL_MS : PRIVATE_INTERVAL_MS);
  const turnInMs = redrawTurns<Target["chat_id"]>(REDRAW_TURN_MS);
  const room = pLimit(PER_WINDOW);

  function count(target: Target): void {
    const now = performance.now();
    const restedAt = Math.max(now, chats.get(target.chat_id)?.restedAt ?? 0) + intervalOf(target);
    chats.delete(target.chat_id);
    chats.set(target.chat_id, { lastAt: now, restedAt });
    for (const [id, chat] of chats) {
      if (chat.restedAt > now) break;
      chats.delete(id);
    }
  }

  return {
    gapMs(target) {
      const chat = chats.get(target.chat_id);
      return chat ? Math.max(0, chat.restedAt - chat.lastAt - (BURST - 1) * intervalOf(target)) : 0;
    },
    redrawInMs({ chat_id: chat }) {
      const now = performance.now();
      const restedAt = chats.get(chat)?.restedAt ?? 0;
      if (restedAt > now) return Math.ceil(restedAt - now);
      return turnInMs(chat);
    },
    write: (target, call) =>
      new Promise((resolve, reject) => {
        void room(async () => {
          await call()
            .finally(() => count(target))
            .then(resolve, reject);
          // Only its answer says that a call has arrived, so its place is kept for a window after that.
          await sleep(WINDOW_MS, undefined, { ref: room.pendingCount > 0 });
        });
      }),
  };
}
