import { count } from "./count.js";

const en = {
  mayRepeat: "(possibly a repeat)",
  resent: (messages: number) =>
    messages === 0 ? "Nothing is undelivered." : `Resending ${count(messages, "message")}.`,
  undelivered: (messages: number) => `${count(messages, "message")} undelivered`,
  delivering: (messages: number) => `${count(messages, "message")} waiting to be sent`,
  gateUndelivered: (run: string, where: string) =>
    `${run} is waiting for a decision, but its card did not reach ${where}.`,
  messageUndelivered: (run: string | undefined, where: string) =>
    `A message${run ? ` of ${run}` : ""} did not reach ${where}.`,
  decideInstead: "An approver or admin can get the card with",
  mayHaveRepeated: "A message may have arrived twice.",
  groupMoved: "A group has a new id:",
  writeNewId: "Messages and conditions follow it. These lines still have the old id, so write the new one there:",
  restListedBy: "The rest are listed by",
};

const zh: typeof en = {
  mayRepeat: "（可能重复发送）",
  resent: (messages) => (messages === 0 ? "没有未送达的消息。" : `正在重发 ${messages} 条消息。`),
  undelivered: (messages) => `${messages} 条消息未送达`,
  delivering: (messages) => `${messages} 条消息等待发送`,
  gateUndelivered: (run, where) => `${run} 正在等待审批，但审批卡片未能送达 ${where}。`,
  messageUndelivered: (run, where) => `${run ? `${run} 的` : "有"}一条消息未能送达 ${where}。`,
  decideInstead: "审批人或管理员可用此命令获取卡片：",
  mayHaveRepeated: "有消息可能送达了两次。",
  groupMoved: "有一个群组换了新 ID：",
  writeNewId: "消息和条件会自动跟随。以下各行仍是旧 ID，请改成新的：",
  restListedBy: "其余各处可用此命令列出：",
};

export const DELIVERY_WORDS = { en, zh };
