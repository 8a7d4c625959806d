import type { Config } from "../../config/config.js";

const en = {
  question: { start: "Start this?", schedule: "Schedule this?", cancel: "Stop this?", unschedule: "Remove this?" },
  button: { start: "Start", schedule: "Schedule", cancel: "Stop", unschedule: "Remove" },
  accepted: "Confirmed",
  first: (time: string, zone: string) => `First: ${time} (${zone})`,
  once: (time: string, zone: string) => `${time} (${zone})`,
  forWhom: (name: string) => `For ${name} to confirm`,
  notYours: "That was offered to someone else. Ask me, and you get your own.",
  closed: "That has been done already, or is over a day old. Ask me again if you still want it.",
};

const zh: typeof en = {
  question: { start: "要启动吗？", schedule: "要这样安排吗？", cancel: "要停止吗？", unschedule: "要取消这项安排吗？" },
  button: { start: "启动", schedule: "安排", cancel: "停止", unschedule: "取消安排" },
  accepted: "已确认",
  first: (time, zone) => `第一次：${time}（${zone}）`,
  once: (time, zone) => `${time}（${zone}）`,
  forWhom: (name) => `请 ${name} 确认`,
  notYours: "这是给别人的建议。你也可以直接问我。",
  closed: "这件事已经办过，或已超过一天。如果还需要，请再对我说一次。",
};

export const proposalWords = ({ language }: Config): typeof en => ({ en, zh })[language];
