import { INTERACTION_WORDS } from "../../src/chat/words/interactions.js";
import type { Config } from "../../src/config/config.js";

const en = {
  ...INTERACTION_WORDS.en,
  submit: "Send",
  notInChannel: "I am not in this channel, so I cannot post cards or results here. Invite me with /invite.",
  needsAttention: "⚠️ The Slack bot needs attention.",
};

const zh: typeof en = {
  ...INTERACTION_WORDS.zh,
  submit: "提交",
  notInChannel: "我不在此频道中，无法在这里发送卡片或结果。请用 /invite 邀请我。",
  needsAttention: "⚠️ Slack 机器人需要处理。",
};

export type Words = typeof en;

/** What only Slack has to say. All other wording is in `src/chat`. */
export const wordsIn = (language: Config["language"]): Words => ({ en, zh })[language];
