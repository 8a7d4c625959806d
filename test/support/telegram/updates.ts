import { Refusal } from "./refusal.js";

const LIFETIME_MS = { message: 24 * 3_600_000, edited_message: 24 * 3_600_000, callback_query: 150_000 };

/** The queue behind `getUpdates`. `onHandOver` hears of an update each time that a bot is given it. */
export function updateQueue(onHandOver: (update) => void) {
  let queue = [];
  let nextId = 500_000;
  let allowed: string[] = [];
  let poller: { wake(): void; fail(refusal: Refusal): void } | undefined;
  const kindOf = (update) => Object.keys(LIFETIME_MS).find((kind) => kind in update) ?? "message";

  function add(update) {
    if (allowed.length > 0 && !allowed.includes(kindOf(update))) return update;
    queue.push({ update, at: Date.now() });
    poller?.wake();
    return update;
  }

  async function poll({ offset, limit = 100, timeout = 0, allowed_updates }, gone: Promise<unknown>) {
    allowed = allowed_updates ?? allowed;
    const description =
      "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running";
    poller?.fail(new Refusal(409, description));
    queue = queue.filter(
      ({ update, at }) => update.update_id >= (offset ?? 0) && Date.now() - at < LIFETIME_MS[kindOf(update)],
    );
    if (queue.length === 0 && timeout > 0) {
      let timer: NodeJS.Timeout;
      let own: typeof poller;
      await new Promise<void>((wake, fail) => {
        own = poller = { wake, fail };
        timer = setTimeout(wake, timeout * 1000);
        gone.then(() => wake());
      }).finally(() => {
        clearTimeout(timer);
        if (poller === own) poller = undefined;
      });
    }
    const updates = queue.slice(0, limit).map(({ update }) => update);
    updates.forEach(onHandOver);
    return updates;
  }

  return {
    poll,
    /** Queues an update under the id that it already has. */
    add,
    push: (content) => add({ update_id: nextId++, ...content }),
    /** As Telegram does after an idle week. */
    restartIds(id: number): void {
      nextId = id;
    },
    /** As if they had been waiting that much longer. */
    age(ms: number): void {
      for (const entry of queue) entry.at -= ms;
    },
    unconfirmed: () => queue.map(({ update }) => update),
    isPolled: () => poller !== undefined,
  };
}
