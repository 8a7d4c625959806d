import type { Update, UserFromGetMe } from "grammy/types";
import type { Cuegate } from "../../src/app/app-port.js";
import type { Inbox } from "../../src/chat/intake/inbox.js";
import { openInbox } from "./inbox.js";
import type { Identity } from "./incoming.js";
import { Menu } from "./menu.js";
import type { Pacing } from "./pacing.js";
import { telegramPlatform } from "./platform.js";

export const PRIVACY = {
  message:
    "In Telegram groups, privacy mode hides ordinary messages, so keyword triggers and sessions hear only replies to the bot.",
  fix: "Make the bot a group admin, or turn privacy off with /setprivacy in @BotFather and add it to the group again.",
};

export const isPrivate = (me: UserFromGetMe): boolean => me.can_join_groups && !me.can_read_all_group_messages;

export interface Connection {
  inbox: Inbox<Update>;
  menu?: Menu;
  close(): Promise<void>;
}

/** All that a bot needs, whoever fetches its updates: delivery, the menu and the inbox. */
export async function connect(
  app: Cuegate,
  bot: Identity,
  { hasMenu = true, pacing, hostCommands }: { hasMenu?: boolean; pacing?: Pacing; hostCommands?: ReadonlySet<string> },
): Promise<Connection> {
  if (isPrivate(bot.me) && (await app.chat.readsMessages())) app.log.warn({}, `${PRIVACY.message} ${PRIVACY.fix}`);
  const inbox = openInbox(app, bot);
  await inbox.replay();
  const detach = app.chat.attach(telegramPlatform(bot.api, pacing));
  const menu = hasMenu ? new Menu(app, bot, hostCommands) : undefined;
  return {
    inbox,
    menu,
    async close() {
      menu?.close();
      detach();
      await inbox.close();
    },
  };
}
