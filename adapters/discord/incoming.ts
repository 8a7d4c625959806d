import { type APIUser, type GatewayMessageCreateDispatchData, MessageType } from "discord.js";
import type { Incoming, Quote, Sender } from "../../src/chat/platform-port.js";
import type { Channels } from "./channels.js";
import { attachmentsOf, itemsOf, quotedTextOf } from "./content.js";

export function senderOf(user: APIUser, member?: { nick?: string | null; roles: string[] }, guild?: string): Sender {
  return {
    id: `discord:${user.id}`,
    name: member?.nick ?? user.global_name ?? user.username,
    // Discord leaves out @everyone, which every member has, and whose id is the server's.
    ...(member && guild && { roles: [...member.roles, guild] }),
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
  const said = [text, ...itemsOf(message)].filter(Boolean).join("\n");
  const attachments = attachmentsOf(message);
  const quotes = quotesIn(message, botId);
  // A bare mention in a reply points the bot at the message that it answers.
  const bringsQuote = quotes.some((quote) =>
    quote.kind === "replied" ? text !== written : guild === undefined || quote.text || quote.attachments.length > 0,
  );
  if (said === "" && attachments.length === 0 && !bringsQuote) return undefined;
  const edited = message.edited_timestamp;
  return {
    kind: "message",
    key: edited ? `discord:${id}:${edited}` : `discord:${id}`,
    conversation: channels.conversationOf({ channel: message.channel_id, guild, user: author.id }),
    sender: senderOf(author, member, guild),
    addressed: hints && (guild === undefined || text !== written),
    namesBot: [...message.mentions, message.referenced_message?.author].some((user) => user?.id === botId),
    id,
    text: said,
    sentAt: Date.parse(message.timestamp),
    attachments,
    quotes,
    isEdit: Boolean(edited),
    replyTo: type === MessageType.Reply ? message.message_reference?.message_id : undefined,
  };
}

function quotesIn(message: GatewayMessageCreateDispatchData, botId: string): Quote[] {
  const { type, message_snapshots: forwards = [], referenced_message: answered } = message;
  // Discord does not say who wrote a forwarded message.
  if (type !== MessageType.Reply) return forwards.map((copy) => ({ kind: "forwarded", ...quoted([copy.message]) }));
  const bodies = answered ? [answered, ...(answered.message_snapshots ?? []).map((copy) => copy.message)] : [];
  const author = answered?.author.global_name ?? answered?.author.username;
  return [{ kind: "replied", author, isOurs: answered?.author.id === botId, ...quoted(bodies) }];
}

function quoted(bodies: Parameters<typeof quotedTextOf>[0][]): Pick<Quote, "text" | "attachments"> {
  return { text: bodies.map(quotedTextOf).filter(Boolean).join("\n"), attachments: bodies.flatMap(attachmentsOf) };
}
