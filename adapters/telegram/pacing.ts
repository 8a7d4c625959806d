import { setTimeout as sleep } from "node:timers/promises";
import { isGroup, type Target } from "./address.js";

/** Telegram allows a chat one message a second, a group 20 a minute and a bot 30 a second, and forgives short bursts. */
const BURST = 3;
const PRIVATE_INTERVAL_MS = 1100;
const GROUP_INTERVAL_MS = 3600;
/** Longer than a second, since calls that leave evenly can arrive bunched. */
const WINDOW_MS = 1150;
/** Edits get less of the window, so that an answer to a person does not wait behind progress cards. */
const PER_WINDOW = { send: 30, edit: 12 };

export interface Pacing {
  /** How long after its last write a chat may be written to again. */
  gapMs(target: Target): number;
  /** Waits for room under the bot's overall limit, then makes the call and counts it against the chat. */
  write<T>(target: Target, kind: "send" | "edit", call: () => Promise<T>): Promise<T>;
}

export function createPacing(): Pacing {
  /** For each chat, oldest first: when it was last written to, and when its whole burst is available again. */
  const chats = new Map<Target["chat_id"], { lastAt: number; restedAt: number }>();
  const intervalOf = (target: Target): number => (isGroup(target) ? GROUP_INTERVAL_MS : PRIVATE_INTERVAL_MS);
  const lines = { send: Promise.resolve(), edit: Promise.resolve() };
  const recent: number[] = [];

  async function takeRoom(kind: "send" | "edit"): Promise<void> {
    for (;;) {
      const wait = (recent.at(-PER_WINDOW[kind]) ?? -WINDOW_MS) + WINDOW_MS - performance.now();
      if (wait <= 0) break;
      await sleep(wait);
    }
    if (recent.push(performance.now()) > PER_WINDOW.send) recent.shift();
  }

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
    async write(target, kind, call) {
      lines[kind] = lines[kind].then(() => takeRoom(kind));
      await lines[kind];
      return call().finally(() => count(target));
    },
  };
}
