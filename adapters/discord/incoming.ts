import { type APIAttachment, type APIUser, type GatewayMessageCreateDispatchData, MessageType } from "discord.js";
import type { Attachment, Incoming, Sender } from "../../src/chat/platform-port.js";
import { MAX_ATTACHMENT_BYTES } from "../../src/engine/start-inputs.js";
import type { Channels } from "./channels.js";

const DOWNLOAD_TIMEOUT_MS = 60_000;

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
    async read() {
      if (size > MAX_ATTACHMENT_BYTES) throw new Error(`"${filename}" is over the limit of 25 MiB for an attachment`);
      const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
      if (response.ok) return new Uint8Array(await response.arrayBuffer());
      await response.body?.cancel();
      throw new Error(`Discord no longer has "${filename}" (HTTP ${response.status}); attach it again`);
    },
  };
}

/** Undefined for what no person wrote, and for a message whose content Discord withheld. */
export function incomingMessage(
  message: GatewayMessageCreateDispatchData,
  botId: string,
  channels: Channels,
): Incoming | undefined {
  const { id, author, member, type, guild_id: guild } = message;
  if (author.bot || author.system || message.webhook_id) return undefined;
  if (type !== MessageType.Default && type !== MessageType.Reply) return undefined;
  // Mentioning the bot is how people reach it without the intent, and is no part of what they say.
  const text = message.content.replace(new RegExp(`^\\s*<@!?${botId}>[\\s,:]*|<@!?${botId}>\\s*$`, "g"), "").trimEnd();
  if (text === "" && message.attachments.length === 0) return undefined;
  return {
    kind: "message",
    key: `discord:${id}`,
    conversation: channels.conversationOf({ channel: message.channel_id, guild, user: author.id }),
    sender: senderOf(author, member, guild),
    id,
    text,
    attachments: message.attachments.map(attachmentOf),
    replyTo: type === MessageType.Reply ? message.message_reference?.message_id : undefined,
  };
}
