import type { GateAction } from "../../core/wait.js";

export const DECIDED = { approve: "批准", revise: "退回修改", reject: "拒绝", edit: "修改", answer: "回答" };

const en = {
  emptySummary: "(The summary is empty.)",
  noFiles: (glob: string) => `No file matches ${glob}.`,
  filedForAll: "What is filed after this can be read by everyone who may use this bot.",
  foreignFiles: (names: string) => `Not written by this run: ${names}`,
  askedAgain: (names: string) => `Asked again, because this changed after it was shown: ${names}`,
  approvers: (who: string) => `For ${who} to decide`,
  notInitiator: "Not for whoever started the run to decide",
  expires: (when: string) => `Open until ${when}`,
  decided: (choice: GateAction, who: string) =>
    `${{ approve: "Approved", revise: "Sent back for changes", reject: "Rejected", edit: "Edited", answer: "Answered" }[choice]} by ${who}`,
  overridden: "override",
  gateExpired: "Expired: nobody decided in time",
  gateCancelled: "Withdrawn: the run was cancelled",
  gateWithdrawn: "Withdrawn: this round is over",
  askFeedback: (title: string) => `✏️ ${title}\nWhat should change? Reply to this message.`,
  feedbackLabel: "What should change?",
  lookFirst: "This round has not been shown here yet. Read its card, then decide.",
  whichGate: "Several gates are open. Press a card's button, or say which:",
  overrideHint: "To override:",
  noGates: "No gate is open here.",
  noGateOf: (run: string) => `${run} has no open gate here.`,
  noSuchGate: (run: string) => `${run} has no such gate or round. See the open ones with /wf gates`,
  sentPrivately: "Cards that were not put to this conversation go to you in private.",
  openGates: "Open gates",
};

const zh: typeof en = {
  emptySummary: "（摘要为空。）",
  noFiles: (glob) => `没有文件匹配 ${glob}。`,
  filedForAll: "此后归档的内容，所有可以使用本机器人的人都能读到。",
  foreignFiles: (names) => `以下文件不是本次运行写入的：${names}`,
  askedAgain: (names) => `以下内容在展示后有改动，请重新审批：${names}`,
  approvers: (who) => `审批人：${who}`,
  notInitiator: "发起人不能审批",
  expires: (when) => `截止时间：${when}`,
  decided: (choice, who) => `已由 ${who} ${DECIDED[choice]}`,
  overridden: "越权决定",
  gateExpired: "已过期：无人按时决定",
  gateCancelled: "已撤回：运行已取消",
  gateWithdrawn: "已撤回：本轮已结束",
  askFeedback: (title) => `✏️ ${title}\n需要怎样修改？请回复这条消息。`,
  feedbackLabel: "需要怎样修改？",
  lookFirst: "这一轮还没有在这里显示过。请先查看卡片，再做决定。",
  whichGate: "有多项待处理的审批。请点击卡片上的按钮，或指明是哪一项：",
  overrideHint: "如需越权决定：",
  noGates: "这里没有待处理的审批。",
  noGateOf: (run) => `${run} 在这里没有待处理的审批。`,
  noSuchGate: (run) => `${run} 没有这项审批或这一轮。发送 /wf gates 查看待处理的审批。`,
  sentPrivately: "不属于这个对话的卡片会私下发给你。",
  openGates: "待处理的审批",
};

export const GATE_WORDS = { en, zh };
