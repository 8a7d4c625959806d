import type { Config } from "../../config/config.js";
import type { Unclear } from "../../system/read-timing.js";

const en = {
  unclear: {
    unread: "When? For example: tomorrow 9:00, in 20 minutes, weekdays 8:00, or every 2h.",
    "no-time-of-day": "At what time of day?",
    "which-half": "Is that morning or evening? Add am or pm, or use the 24-hour clock, as in 03:00 or 15:00.",
    "which-date": "Which is the day, and which the month? Write the month's name, as in 3 April 9:00.",
    "short-months": "Not every month has that day. Which day up to the 28th should it be?",
    past: "That time has passed. When should it be?",
  } satisfies Record<Unclear, string>,
  notClear: (said: string) => `I am not sure when "${said}" is.`,
  replyWithTime: "Reply to this message with the whole time.",
  placeholder: "tomorrow 9:00",
  whereTimeEnds: "I cannot tell when that is, or where the time ends. Put the time first, in quotes if need be:",
  reminderExample: '/wf remind "tomorrow 9:00" call the bank',
  remindOfWhat: "What should I remind you of? Write it after the time:",
  reminder: "Reminder",
  scheduled: "Scheduled",
  next: (zone: string) => `Next (${zone}):`,
  remove: "Remove",
  removed: "Removed",
  heading: "Schedules",
  none: "Nothing is scheduled here. Try /wf remind tomorrow 9:00 call the bank",
  seeAll: "See them with /wf schedules",
  toRemove: "To remove one:",
};

const zh: typeof en = {
  unclear: {
    unread: "什么时候？例如：明天9点、20分钟后、工作日8:00、每2小时。",
    "no-time-of-day": "几点？",
    "which-half": "是上午还是下午？请写明，或用 24 小时制，如 03:00 或 15:00。",
    "which-date": "哪个是月，哪个是日？请写成 4月3日9点。",
    "short-months": "不是每个月都有这一天。请选 28 号或之前的一天。",
    past: "这个时间已经过去了。要改到什么时候？",
  },
  notClear: (said) => `我不确定“${said}”是什么时候。`,
  replyWithTime: "请回复这条消息，写出完整的时间。",
  placeholder: "明天9点",
  whereTimeEnds: "我看不出是什么时候，或时间写到哪里为止。请把时间写在最前面，必要时加引号：",
  reminderExample: '/wf remind "明天9点" 给银行打电话',
  remindOfWhat: "要提醒你什么？请写在时间后面：",
  reminder: "提醒",
  scheduled: "已安排",
  next: (zone) => `接下来（${zone}）：`,
  remove: "取消安排",
  removed: "已取消",
  heading: "定时安排",
  none: "这里还没有定时安排。试试 /wf remind 明天9点 给银行打电话",
  seeAll: "用 /wf schedules 查看。",
  toRemove: "取消其中一项：",
};

export const scheduleWords = ({ language }: Config): typeof en => ({ en, zh })[language];
