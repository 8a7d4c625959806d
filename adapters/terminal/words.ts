import type { Config } from "../../src/config/config.js";

const en = {
  title: "This terminal is a chat with your bot. Try:",
  checkup: "a workflow that needs no model and no key",
  list: "all workflows",
  help: "all commands",
  quit: "stop the bot (or Ctrl+C); a waiting run is kept",
  buttons: "To press a button such as [/2 Approve], type /2",
  attach: "hold a file for the next message",
  noButton: (typed: string) => `No button has the number ${typed}. /wf gates shows the open gates again.`,
  attached: (name: string) => `${name} goes with your next message.`,
  notAFile: (path: string) => `${path} is not a file. Usage: /attach PATH`,
  failed: (why: string) => `That was not taken in: ${why}`,
};

const zh: typeof en = {
  title: "这个终端就是与机器人的聊天窗口。试试：",
  checkup: "无需模型和密钥的工作流",
  list: "全部工作流",
  help: "全部命令",
  quit: "停止机器人（或按 Ctrl+C），等待审批的运行会保留",
  buttons: "要按下 [/2 批准] 这样的按钮，请输入 /2",
  attach: "把文件附在下一条消息上",
  noButton: (typed) => `没有编号为 ${typed} 的按钮。/wf gates 可重新显示待处理的审批。`,
  attached: (name) => `${name} 会随你的下一条消息发送。`,
  notAFile: (path) => `${path} 不是文件。用法：/attach PATH`,
  failed: (why) => `未能接收这条消息：${why}`,
};

export type Words = typeof en;

export const wordsIn = (language: Config["language"]): Words => ({ en, zh })[language];
