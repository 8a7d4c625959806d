import type { Api } from "grammy";
import type { Message, Update, User, UserFromGetMe } from "grammy/types";
import { readAction } from "../../src/chat/actions.js";
import type { Incoming, Quote, Sender } from "../../src/chat/platform-port.js";
import { addressOf, chatAddress } from "./address.js";
import { authorOf, contentOf, fullName, textOf } from "./content.js";

/** In UTF-16 units. Clients send a longer text as several messages. */
const TEXT_LIMIT = 4096;

const ANONYMOUS: Sender = { id: "telegram:anonymous", authorised: false, isAnonymous: true };

export interface Identity {
  api: Api;
  me: UserFromGetMe;
  /** No host shares the bot, so whatever is said to it is meant for us. */
  isAlone?: boolean;
}

/** Nothing for what cannot be meant for us: other bots' commands and buttons, bots, a channel's posts, service messages. */
export function incomingOf(bot: Identity, update: Update): Incoming | undefined {
  const { edited_message: edited, message = edited, callback_query: press } = update;
  const key = `telegram:${bot.me.id}:${update.update_id}`;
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
  if (!message?.from) return undefined;
  // Someone who writes as the group or as a channel comes with a stand-in sender that many people share.
  const isAnonymous = message.sender_chat !== undefined;
  if (isAnonymous ? message.is_automatic_forward : message.from.is_bot) return undefined;
  // A live location, a ticked task and a reaction come as edits too, and are no change to what was said.
  if (edited && !(edited.edit_date && (edited.text ?? edited.caption))) return undefined;

  const content = contentOf(bot.api, message);
  if (content.text === "" && content.attachments.length === 0 && !content.hasUnreadable) return undefined;
  // What an inline bot wrote is no more the sender's than what they forward.
  const isForward = message.forward_origin !== undefined || message.via_bot !== undefined;
  const typed = isForward ? "" : content.text;
  const [, command, addressee] = typed.match(/^(\/\w+)@(\w+)/) ?? [];
  if (addressee && addressee.toLowerCase() !== bot.me.username.toLowerCase()) return undefined;
  // In a forum, a message that answers nothing is a reply to the start of its topic.
  const answered = message.reply_to_message?.forum_topic_created ? undefined : message.reply_to_message;
  const isPrivateChat = message.chat.type === "private";
  return {
    kind: "message",
    key: edited ? `telegram:${bot.me.id}:edit:${edited.chat.id}:${edited.message_id}:${edited.edit_date}` : key,
    conversation: addressOf(message),
    sender: isAnonymous ? ANONYMOUS : senderOf(message.from),
    id: String(message.message_id),
    text: command ? typed.replace(`${command}@${addressee}`, command) : typed,
    attachments: isForward ? [] : content.attachments,
    quotes: isForward ? [forwardedIn(bot, message)] : repliedIn(bot, message, answered),
    size: isForward || message.text === undefined ? undefined : { length: message.text.length, limit: TEXT_LIMIT },
    album: message.media_group_id,
    isEdit: edited !== undefined,
    hasUnreadable: content.hasUnreadable,
    addressed: bot.isAlone && (isPrivateChat || addressee !== undefined),
    namesBot: answered?.from?.id === bot.me.id || new RegExp(`(?<!\\w)@${bot.me.username}(?!\\w)`, "i").test(typed),
    hearsOnlyReplies: !isPrivateChat && !bot.me.can_read_all_group_messages,
    replyTo: answered && String(answered.message_id),
    repliedText: answered?.from?.id === bot.me.id ? answered.text : undefined,
    // Telegram counts whole seconds, and a card from the same second may well have been read.
    sentAt: message.date * 1000 + 999,
  };
}

function forwardedIn({ api }: Identity, message: Message): Quote {
  const { text, attachments } = contentOf(api, message);
  const author = message.forward_origin ? authorOf(message.forward_origin) : message.via_bot?.first_name;
  return { kind: "forwarded", author, text, attachments };
}

/** A reply may pick a part of a message, and that message may be in another chat, or be a story. */
function repliedIn({ api, me }: Identity, message: Message, answered: Message | undefined): Quote[] {
  const { external_reply: external, quote, reply_to_story: story } = message;
  if (!answered && !external && !story) return [];
  const { text, attachments } = contentOf(api, answered ?? (external as Partial<Message> | undefined) ?? {});
  const origin = answered?.forward_origin ?? external?.origin;
  const writer = answered?.sender_chat?.title ?? (answered?.from && fullName(answered.from));
  return [
    {
      kind: "replied",
      author: origin ? authorOf(origin) : writer,
      isOurs: answered?.from?.id === me.id,
      text: quote ? textOf(quote.text, quote.entities) : text,
      attachments,
    },
  ];
}

/** Telegram announces an upgrade to a supergroup in both the old chat and the new. */
export function moveOf({ message }: Update): { from: string; to: string } | undefined {
  if (!message?.migrate_to_chat_id && !message?.migrate_from_chat_id) return undefined;
  const { chat, migrate_from_chat_id: from = chat.id, migrate_to_chat_id: to = chat.id } = message;
  return { from: chatAddress(from), to: chatAddress(to) };
}

function senderOf(user: User): Sender {
  return { id: chatAddress(user.id), name: fullName(user) };
}
