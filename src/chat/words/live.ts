import type { Question } from "../../core/wait.js";

function elapsed(milliseconds: number, [seconds, minutes, hours]: [string, string, string]): string {
  const whole = Math.floor(milliseconds / 60_000);
  if (whole === 0) return `${Math.floor(milliseconds / 1000)}${seconds}`;
  return whole < 60 ? `${whole}${minutes}` : `${Math.floor(whole / 60)}${hours} ${whole % 60}${minutes}`;
}

const en = {
  doing: { writing: "writing", asking: "waiting for an answer" },
  elapsed: (milliseconds: number) => elapsed(milliseconds, ["s", "m", "h"]),
  answerIsBelow: "Continued below.",
  agentAsks: (step?: string) => (step ? `A question from “${step}”` : "A question for you"),
  howToAnswer: (hasOptions: boolean): string =>
    hasOptions ? "Tap an answer, or reply to this message." : "Reply to this message to answer.",
  questionAnswered: (who: string, answer: string) => `${who} answered: ${answer}`,
  questionClosed: (status: Question["status"]): string =>
    status === "expired" ? "Nobody answered in time, so it went on without." : "No longer needed.",
  told: "Passed on. The agent gets it at its next turn.",
  answerPassedOn: "Your answer is passed on.",
  toldOnlyText: "An agent at work can be sent only text, so nothing was passed on. Send the words without the file.",
  notYoursToTell: "Only whoever started this, or an admin, can speak to its agent.",
  unheard: {
    "too-late": "This came too late. The agent had finished, and did not see it:",
    "cannot-listen": "This agent cannot take a message while it works, so it did not see this:",
  },
};

const zh: typeof en = {
  doing: { writing: "正在写", asking: "等待答复" },
  elapsed: (milliseconds) => elapsed(milliseconds, [" 秒", " 分钟", " 小时"]),
  answerIsBelow: "后续见下方。",
  agentAsks: (step) => (step ? `“${step}”有个问题` : "有个问题要问你"),
  howToAnswer: (hasOptions) => (hasOptions ? "点选一个答案，或回复这条消息。" : "回复这条消息即可作答。"),
  questionAnswered: (who, answer) => `${who} 的回答：${answer}`,
  questionClosed: (status) => (status === "expired" ? "无人及时回答，已继续进行。" : "已不再需要。"),
  told: "已转达，智能体会在下一轮看到。",
  answerPassedOn: "你的回答已转达。",
  toldOnlyText: "工作中的智能体只能接收文字，因此没有转达。请去掉文件后重发。",
  notYoursToTell: "只有发起人或管理员可以对它的智能体说话。",
  unheard: {
    "too-late": "这条消息来晚了，智能体已经完成，没有看到：",
    "cannot-listen": "这个智能体工作时无法接收消息，没有看到：",
  },
};

export const LIVE_WORDS = { en, zh };
