import type { Message } from "grammy/types";

/** A forum's first topic, which the Bot API refuses by number. */
const GENERAL_TOPIC = 1;

export interface Target {
  chat_id: number | string;
  message_thread_id?: number;
}

export function chatAddress(chat: number | string): string {
  return `telegram:${chat}`;
}

export function addressOf(message: Pick<Message, "chat" | "is_topic_message" | "message_thread_id">): string {
  // A plain chain of replies has a thread id too.
  const topic = message.is_topic_message ? message.message_thread_id : undefined;
  return chatAddress(message.chat.id) + (topic && topic !== GENERAL_TOPIC ? `:${topic}` : "");
}

export function targetOf(conversation: string): Target {
  const [, chat = "", topic] = conversation.split(":");
  const target = { chat_id: /^-?\d+$/.test(chat) ? Number(chat) : chat };
  return topic && Number(topic) !== GENERAL_TOPIC ? { ...target, message_thread_id: Number(topic) } : target;
}

/** Only a person's id is positive. A public group or channel may also go by its `@name`. */
export function isGroup({ chat_id }: Target): boolean {
  return typeof chat_id === "string" || chat_id < 0;
}
