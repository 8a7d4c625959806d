import type { Update } from "grammy/types";
import type { Cuegate } from "../../src/app/app-port.js";
import { Inbox } from "../../src/chat/intake/inbox.js";
import { oneLine } from "../../src/chat/markdown/span.js";
import { addressOf } from "./address.js";
import { reasonOf, within } from "./failures.js";
import { type Identity, incomingOf, moveOf } from "./incoming.js";

/** A longer toast is gone before it can be read, so it is shown as a dialog. */
const LONGEST_TOAST = 60;

export function openInbox({ operations, chat, log }: Cuegate, bot: Identity): Inbox<Update> {
  return new Inbox<Update>(operations, {
    name: `telegram-inbox:${bot.me.id}`,
    idOf: ({ update_id }) => String(update_id).padStart(16, "0"),
    queueOf({ message, edited_message: edited, callback_query: press }) {
      // Presses have a queue of their own, so that none waits for a download.
      const place = message ?? edited ?? press?.message;
      return `${place && addressOf(place)} ${press ? "presses" : "messages"}`;
    },
    incomingOf: (update) => incomingOf(bot, update),
    async deliver(incoming, update) {
      const move = moveOf(update);
      if (move) await chat.moved(move.from, move.to);
      if (!incoming) return false;
      const { handled, notice } = await chat.receive({ ...incoming, isShared: !bot.isAlone });
      const press = update.callback_query;
      if (press && handled) {
        const text = notice && oneLine(notice, 200);
        // The decision stands even when the answer comes too late, so nothing waits for it.
        bot.api
          .answerCallbackQuery(press.id, { text, show_alert: (text?.length ?? 0) > LONGEST_TOAST }, within())
          .catch((error: unknown) => log.debug({}, `A press on Telegram was not answered: ${reasonOf(error)}`));
      }
      return handled;
    },
    onFailure: (error) => log.error({}, `A Telegram message is kept for the next start: ${reasonOf(error)}`),
  });
}
