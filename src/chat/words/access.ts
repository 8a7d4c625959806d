import { count } from "./count.js";

const en = {
  stranger: (id: string) => `You are not allowed to use this bot. Your id is ${id}`,
  anonymous: "This was sent anonymously, so the bot cannot tell who you are. Send it again under your own name.",
  tooFast: (limit: number) => `That is over the limit of ${limit} commands a minute. Wait a moment, then try again.`,
  notTaken: (messages: number, who: string) =>
    `${count(messages, "message")} from ${who} ${messages === 1 ? "was" : "were"} not acted on:`,
  paired: "Paired: you are this bot's admin. See what it can do with /wf help",
  nothingToPair: "That code is not valid. A code works once, and only while the bot has no admin.",
  pathForAdmins: (input: string) => `The input "${input}" is a path, which only an admin may set.`,
  notYours: (workflow: string) => `You are not among those who may use ${workflow}.`,
};

const zh: typeof en = {
  stranger: (id) => `你无权使用这个机器人。你的 ID 是 ${id}`,
  anonymous: "这条消息是匿名发送的，机器人无法确认你的身份。请用你自己的名义再发一次。",
  tooFast: (limit) => `已超过每分钟 ${limit} 条命令的上限，请稍后再试。`,
  notTaken: (messages, who) => `${who} 的 ${messages} 条消息未被处理：`,
  paired: "配对成功，你现在是这个机器人的管理员。发送 /wf help 查看用法。",
  nothingToPair: "配对码无效。配对码只能用一次，且仅在机器人还没有管理员时有效。",
  pathForAdmins: (input) => `输入“${input}”是路径，只有管理员才能设置。`,
  notYours: (workflow) => `你无权使用 ${workflow}。`,
};

export const ACCESS_WORDS = { en, zh };
