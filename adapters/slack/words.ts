import type { Config } from "../../src/config/config.js";

const en = {
  submit: "Send",
  openForm: "Open the form",
  failed: "That did not go through because of a fault in the bot. Try again; its log has the cause.",
  notInChannel: "I am not in this channel, so I cannot post cards or results here. Invite me with /invite.",
  needsAttention: "⚠️ The Slack bot needs attention.",
};

const zh: typeof en = {
  submit: "提交",
  openForm: "打开表单",
  failed: "机器人出错，操作未能完成。请重试；原因见日志。",
  notInChannel: "我不在此频道中，无法在这里发送卡片或结果。请用 /invite 邀请我。",
  needsAttention: "⚠️ Slack 机器人需要处理。",
};

export type Words = typeof en;

/** What only Slack has to say. All other wording is in `src/chat`. */
export const wordsIn = (language: Config["language"]): Words => ({ en, zh })[language];
