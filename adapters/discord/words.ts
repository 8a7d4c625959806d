import { INTERACTION_WORDS } from "../../src/chat/words/interactions.js";
import type { Config } from "../../src/config/config.js";

export const ENABLE_INTENT =
  "Switch on Message Content Intent under Bot in the Discord developer portal, then restart Cuegate.";
export const NEEDS_INTENT =
  "Without the Message Content intent, sessions and keyword triggers in Discord servers see only messages that " +
  "mention the bot. Commands, buttons and direct messages work.";
export const BAD_TOKEN = "Discord refused the bot token.";
export const REPLACE_TOKEN =
  "Reset it under Bot in the Discord developer portal, and set DISCORD_BOT_TOKEN to the new one.";

const en = {
  ...INTERACTION_WORDS.en,
  received: "Got it.",
  gone: "That is no longer available. See /wf list.",
  attached: "The answer is attached.",
  cannotPost: (permissions: string) =>
    `I cannot post here, so cards and results will not arrive. I need: ${permissions}.`,
  mentionMe:
    "In this server I can read only messages that mention me. For me to read all of them, the bot's owner has to " +
    "switch on the Message Content intent.",
};

const zh: typeof en = {
  ...INTERACTION_WORDS.zh,
  received: "收到。",
  gone: "该操作已不可用。请查看 /wf list。",
  attached: "回答见附件。",
  cannotPost: (permissions) => `我无法在此发言，卡片和结果将无法送达。需要以下权限：${permissions}。`,
  mentionMe: "在此服务器中，我只能读取提及我的消息。要读取全部消息，需由机器人所有者开启 Message Content intent。",
};

export type Words = typeof en;

/** What only Discord has to say. All other wording is in `src/chat`. */
export function wordsIn(language: Config["language"]): Words {
  return { en, zh }[language];
}
