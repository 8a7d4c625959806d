const en = {
  failed: "That did not go through because of a fault in the bot. Try again; its log has the cause.",
  openForm: "Open the form",
};

const zh: typeof en = {
  failed: "机器人出错，操作未能完成。请重试；原因见日志。",
  openForm: "打开表单",
};

/** What any platform with forms says by itself, when it answers a press or a slash command. */
export const INTERACTION_WORDS = { en, zh };
