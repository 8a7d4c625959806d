import type { Api } from "grammy";
import type { Update, User, UserFromGetMe } from "grammy/types";
import { readAction } from "../../src/chat/actions.js";
import type { Incoming, Sender } from "../../src/chat/platform-port.js";
import { addressOf, chatAddress } from "./address.js";
import { attachmentOf } from "./attachments.js";

export interface Identity {
  api: Api;
  me: UserFromGetMe;
  /** No host shares the bot, so whatever is said to it is meant for us. */
  isAlone?: boolean;
}

/** One update, or those of an album. */
export type Updates = [Update, ...Update[]];

function keyOf({ me }: Identity, update: Update): string {
  return `telegram:${me.id}:${update.update_id}`;
}

/** Nothing for what cannot be meant for us: other bots' commands and buttons, bots, anonymous senders, edits. */
export function incomingOf(bot: Identity, updates: Updates): Incoming | undefined {
  const [{ message, callback_query: press }] = updates;
  const key = keyOf(bot, updates[0]);
  if (press?.message && press.data && readAction(press.data)) {
    return {
      kind: "press",
      key,
      conversation: addressOf(press.message),
      sender: senderOf(press.from),
      action: press.data,
      messageId: String(press.message.message_id),
      notices: true,
    };
  }
  // An anonymous admin or a linked channel comes with a stand-in sender that many people share.
  if (!message?.from || message.from.is_bot || message.sender_chat) return undefined;

  const parts = updates.flatMap((update) => update.message ?? []);
  const typed = parts.flatMap((part) => part.text ?? part.caption ?? []).join("\n");
  const [, command, addressee] = typed.match(/^(\/\w+)@(\w+)/) ?? [];
  if (addressee && addressee.toLowerCase() !== bot.me.username.toLowerCase()) return undefined;
  const attachments = parts.flatMap((part) => attachmentOf(bot.api, part) ?? []);
  if (typed === "" && attachments.length === 0) return undefined;
  // In a forum, a message that answers nothing is a reply to the start of its topic.
  const answered = message.reply_to_message?.forum_topic_created ? undefined : message.reply_to_message;
  const isPrivateChat = message.chat.type === "private";
  return {
    kind: "message",
    key,
    conversation: addressOf(message),
    sender: senderOf(message.from),
    id: String(message.message_id),
    text: command ? typed.replace(`${command}@${addressee}`, command) : typed,
    attachments,
    addressed: bot.isAlone && (isPrivateChat || addressee !== undefined),
    namesBot: answered?.from?.id === bot.me.id || new RegExp(`(?<!\\w)@${bot.me.username}(?!\\w)`, "i").test(typed),
    hearsOnlyReplies: !isPrivateChat && !bot.me.can_read_all_group_messages,
    replyTo: answered && String(answered.message_id),
    repliedText: answered?.from?.id === bot.me.id ? answered.text : undefined,
    // Telegram counts whole seconds, and a card from the same second may well have been read.
    sentAt: message.date * 1000 + 999,
  };
}

/** Telegram announces an upgrade to a supergroup in both the old chat and the new. */
export function moveOf({ message }: Update): { from: string; to: string } | undefined {
  if (!message?.migrate_to_chat_id && !message?.migrate_from_chat_id) return undefined;
  const { chat, migrate_from_chat_id: from = chat.id, migrate_to_chat_id: to = chat.id } = message;
  return { from: chatAddress(from), to: chatAddress(to) };
}

function senderOf({ id, first_name, last_name }: User): Sender {
  return { id: chatAddress(id), name: last_name ? `${first_name} ${last_name}` : first_name };
}
