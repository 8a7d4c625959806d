import {
  type APIAttachment,
  type APIUser,
  type GatewayMessageCreateDispatchData,
  MessageFlags,
  MessageType,
} from "discord.js";
import type { Attachment, Incoming, Sender } from "../../src/chat/platform-port.js";
import type { Channels } from "./channels.js";

const DOWNLOAD_TIMEOUT_MS = 300_000;

export function senderOf(user: APIUser, member?: { nick?: string | null; roles: string[] }, guild?: string): Sender {
  return {
    id: `discord:${user.id}`,
    name: member?.nick ?? user.global_name ?? user.username,
    // Discord leaves out @everyone, which every member has, and whose id is the server's.
    ...(member && guild && { roles: [...member.roles, guild] }),
  };
}

export function attachmentOf({ filename, size, url }: APIAttachment): Attachment {
  return {
    name: filename,
    size,
    async read(fetch) {
      const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
      if (response.ok) return new Uint8Array(await response.arrayBuffer());
      await response.body?.cancel();
      throw new Error(`Discord answered HTTP ${response.status}`);
    },
  };
}

/** Undefined for what no person wrote, and for a message whose content Discord withheld. */
export function incomingMessage(
  message: GatewayMessageCreateDispatchData,
  { botId, channels, hints }: { botId: string; channels: Channels; hints: boolean },
): Incoming | undefined {
  const { id, author, member, type, guild_id: guild } = message;
  if (author.bot || author.system || message.webhook_id) return undefined;
  if (type !== MessageType.Default && type !== MessageType.Reply) return undefined;
  // Mentioning the bot is how people reach it without the intent, and is no part of what they say.
  const mention = new RegExp(`^<@!?${botId}>[\\s,:]*|<@!?${botId}>$`, "g");
  const written = message.content.trim();
  const text = written.replace(mention, "").trimEnd();
  if (text === "" && message.attachments.length === 0) return undefined;
  const isVoice = ((message.flags ?? 0) & MessageFlags.IsVoiceMessage) !== 0;
  return {
    kind: "message",
    key: `discord:${id}`,
    conversation: channels.conversationOf({ channel: message.channel_id, guild, user: author.id }),
    sender: senderOf(author, member, guild),
    addressed: hints && (guild === undefined || text !== written),
    namesBot: [...message.mentions, message.referenced_message?.author].some((user) => user?.id === botId),
    id,
    text,
    sentAt: Date.parse(message.timestamp),
    attachments: message.attachments.map((file) => ({ ...attachmentOf(file), isVoice })),
    replyTo: type === MessageType.Reply ? message.message_reference?.message_id : undefined,
  };
}
