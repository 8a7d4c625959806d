import type { KnownBlock } from "@slack/web-api";
import type { Attachment, Message, Quote } from "../../src/chat/platform-port.js";
import { conversationOf, isDirect, personOf } from "./address.js";
import type { Api } from "./api.js";
import { attachmentOf, type SlackFile } from "./files.js";
import { escaped, typedText } from "./mrkdwn.js";
import { wordsOf } from "./rich-text.js";

/** Slack cuts a longer text into several messages. */
const MESSAGE_LENGTH = 4000;

export interface SlackMessage {
  ts: string;
  user?: string;
  bot_id?: string;
  subtype?: string;
  text?: string;
  thread_ts?: string;
  parent_user_id?: string;
  edited?: { ts: string };
  blocks?: KnownBlock[];
  files?: SlackFile[];
  /** Forwarded messages, and previews of links. */
  attachments?: {
    is_share?: boolean;
    author_id?: string;
    author_name?: string;
    text?: string;
    files?: SlackFile[];
    message_blocks?: { message: { blocks?: KnownBlock[] } }[];
  }[];
}

/** A person's message with all that had to be looked up about it, as the journal keeps it. */
export interface Heard {
  channel: string;
  message: SlackMessage & { user: string };
  isEdit: boolean;
  /** The message that its thread hangs from, where that is what it answers. */
  root?: SlackMessage;
  /** In a thread, the question that the bot last put to its sender. */
  prompt?: string;
  names: Record<string, string | undefined>;
}

export const mentions = ({ text = "" }: SlackMessage, user: string): boolean => text.includes(`<@${user}`);

/**
 * A thread is Slack's only kind of reply. One under the bot's message, or among direct messages, answers that message.
 * Any other is a conversation of its own.
 */
export function threadRoleOf(
  channel: string,
  message: SlackMessage,
  bot: string,
): { thread?: string; replyTo?: string } {
  const { ts, thread_ts: root, parent_user_id: author } = message;
  if (root === undefined || root === ts) return {};
  return author === bot || isDirect(channel) ? { replyTo: root } : { thread: root };
}

/** A mention comes as two events, which get the same key. */
export const keyOf = ({ channel, message, isEdit }: Heard): string =>
  `slack:${channel}:${message.ts}${isEdit ? `:${message.edited?.ts}` : ""}`;

export function conversationOfMessage({ channel, message }: Pick<Heard, "channel" | "message">, bot: string): string {
  return conversationOf({ channel, user: message.user, thread: threadRoleOf(channel, message, bot).thread });
}

export function incomingMessage(heard: Heard, bot: string, api: Api): Message {
  const { channel, message, names, root } = heard;
  const contentOf = ({ text = "", files = [] }: Partial<SlackMessage>): { text: string; attachments: Attachment[] } => {
    // A file in another service, such as Google Drive, is only a link.
    const links = files.filter((file) => file.is_external).map(({ title, url_private }) => `${title} (${url_private})`);
    return {
      text: [typedText(text, names), ...links].filter(Boolean).join("\n"),
      attachments: files.filter((file) => !file.is_external).map((file) => attachmentOf(api, file)),
    };
  };

  const quoted = (one: Partial<SlackMessage>, author?: string): ReturnType<typeof contentOf> =>
    contentOf(author === bot && one.blocks ? { ...one, text: escaped(wordsOf(one.blocks)) } : one);

  const written = (message.text ?? "").trim();
  const said = written.replace(new RegExp(`^<@${bot}(\\|[^>]*)?>[\\s,:]*|\\s*<@${bot}(\\|[^>]*)?>$`, "g"), "");
  const addressed = isDirect(channel) || said !== written;
  // Slack keeps what begins with a slash for itself, and takes no slash command in a thread or with a file.
  const own = contentOf({ text: addressed ? said.replace(/^wf(?=\s|$)/i, "/wf") : said, files: message.files });
  const forwards = (message.attachments ?? []).filter((one) => one.is_share);
  const quotes: Quote[] = forwards.map((one) => ({
    kind: "forwarded",
    author: one.author_name,
    isOurs: one.author_id === bot,
    ...quoted({ text: one.text, files: one.files, blocks: one.message_blocks?.[0]?.message.blocks }, one.author_id),
  }));
  const { thread, replyTo } = threadRoleOf(channel, message, bot);
  // A command in a thread is only given there, and is no answer to the thread's first message.
  const answered = root && !(thread && own.text.startsWith("/")) ? quoted(root, root.user) : undefined;
  if (root && answered)
    quotes.push({ kind: "replied", author: names[root.user ?? ""], isOurs: root.user === bot, ...answered });
  const isBareMention = own.text === "" && own.attachments.length === 0 && quotes.length === 0;
  return {
    kind: "message",
    key: keyOf(heard),
    conversation: conversationOfMessage(heard, bot),
    sender: { id: personOf(message.user), name: names[message.user] },
    addressed,
    // People talk among themselves under a bot's message, so a reply alone does not call on it.
    namesBot: mentions(message, bot),
    id: message.ts,
    ...own,
    ...(isBareMention && addressed && { text: "/wf help" }),
    quotes,
    size: { length: written.length, limit: MESSAGE_LENGTH },
    isEdit: heard.isEdit,
    sentAt: Number(message.ts) * 1000,
    replyTo: heard.prompt ?? replyTo,
    repliedText: root?.user === bot && isDirect(channel) ? answered?.text : undefined,
  };
}
