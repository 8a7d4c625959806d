import type { Write } from "../chat-driver.js";
import { Refusal } from "./refusal.js";
import { checkMessage, pingsOf } from "./rules.js";
import { CHANNEL, type World } from "./world.js";

const NONCE_LIFE_MS = 180_000;
const IS_COMPONENTS_V2 = 1 << 15;
const COMPONENT = { row: 1, text: 10, container: 17 };
const HOUR_MS = 3_600_000;
const SEND_MESSAGES = 1n << 11n;
const SEND_MESSAGES_IN_THREADS = 1n << 38n;

export const addressOf = ({ id, person }) => `discord:${person ?? id}`;

/** A message in Discord's newer layout, restated as content and rows. */
function withoutContainers(body) {
  if (!(body.flags & IS_COMPONENTS_V2)) return body;
  const parts = body.components.flatMap((part) => (part.type === COMPONENT.container ? part.components : part));
  const content = parts.flatMap((part) => (part.type === COMPONENT.text ? part.content : [])).join("\n");
  return { ...body, content, components: parts.filter(({ type }) => type === COMPONENT.row) };
}

/** Messages, typing, threads and direct channels. */
export function channelRoutes(world: World) {
  const { channels, limits, faults } = world;

  function channelOf(id: string) {
    if (!channels.has(id)) throw new Refusal(404, 10003, "Unknown Channel");
    return channels.get(id);
  }

  function takeFault({ kind, conversation }: Write, text = "") {
    const matches = ({ on = kind, conversation: place = conversation, containing = "" }) =>
      on === kind && place === conversation && text.includes(containing);
    const index = faults.findIndex(matches);
    return index < 0 ? undefined : faults.splice(index, 1)[0];
  }

  const write = (kind: Write["kind"], act) => (request, id: string, messageId: string) => {
    const channel = channelOf(id);
    const entry: Write = { kind, conversation: addressOf(channel), at: Date.now(), status: 200 };
    world.writes.push(entry);
    try {
      request.setHeaders(limits.take(kind, id));
      const fault = takeFault(entry, request.body.content);
      if (fault?.kind === "rate-limit") throw limits.block(kind, id, fault.seconds);
      if (fault?.status === 403) throw new Refusal(403, 50013, "Missing Permissions");
      if (fault?.kind === "error") throw new Refusal(fault.status, 0, "Internal Server Error");
      const message = act(channel, request, messageId);
      if (fault?.kind === "cut") request.cut();
      return world.messageObject(message);
    } catch (error) {
      entry.status = error.status;
      throw error;
    }
  };

  function send(channel, { body: given, files }) {
    const body = withoutContainers(given);
    if (channel.locked) throw new Refusal(403, 160005, "Thread is locked");
    const needed = channel.type === CHANNEL.thread ? SEND_MESSAGES_IN_THREADS : SEND_MESSAGES;
    if ((channel.denied ?? 0n) & needed) throw new Refusal(403, 50013, "Missing Permissions");
    if (channel.closed) throw new Refusal(403, 50007, "Cannot send messages to this user");
    checkMessage(body, files);
    const { content: text = "", components, flags, nonce, enforce_nonce, message_reference: reference } = body;
    const isRepeat = (message) => message.nonce === nonce && world.now() - message.at < NONCE_LIFE_MS;
    const first = enforce_nonce && channel.messages.find(isRepeat);
    if (first) return first;
    channel.archived = false;
    const message = { id: world.newId(), channel: channel.id, at: world.now(), edits: 0, nonce, flags };
    channel.messages.push({
      ...message,
      text,
      components,
      files,
      mentions: pingsOf(body),
      replyTo: reference?.message_id,
    });
    return channel.messages.at(-1);
  }

  function edit(channel, { body, files }, id: string) {
    const message = channel.messages.find((one) => one.id === id);
    if (!message) throw new Refusal(404, 10008, "Unknown Message");
    if (channel.archived) throw new Refusal(400, 50083, "Thread is archived");
    // The real cap is unpublished, so this one is the strictest.
    if (world.now() - message.at > HOUR_MS) {
      const headers = { "retry-after": "600" };
      throw new Refusal(429, 30046, "Maximum number of edits to messages older than 1 hour reached.", { headers });
    }
    const { content = message.text, components = message.components } = body;
    checkMessage({ ...body, content, components }, files, message.files);
    const mentions = pingsOf({ ...body, content });
    return Object.assign(message, { text: content, components, mentions, edits: message.edits + 1 });
  }

  return {
    "GET /channels/{channel_id}": (_request, id: string) => world.channelObject(channelOf(id)),
    "POST /channels/{channel_id}/messages": write("send", send),
    "PATCH /channels/{channel_id}/messages/{message_id}": write("edit", edit),
    "POST /channels/{channel_id}/typing"(request, id: string) {
      const channel = channelOf(id);
      request.setHeaders(limits.take("typing", id));
      channel.typed = true;
    },
    "PATCH /channels/{channel_id}"({ body }, id: string) {
      const channel = channelOf(id);
      if (channel.locked || channel.type !== CHANNEL.thread) throw new Refusal(403, 50013, "Missing Permissions");
      return world.channelObject(Object.assign(channel, { archived: body.archived }));
    },
    "POST /users/@me/channels"({ body }) {
      const member = world.members.get(body.recipient_id);
      if (!member) throw new Refusal(400, 50033, "Invalid Recipient(s)");
      return world.channelObject(channels.get(member.direct));
    },
  };
}
