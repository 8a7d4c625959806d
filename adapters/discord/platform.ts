import {
  type APIMessage,
  MessageFlags,
  RESTJSONErrorCodes,
  type RESTPostAPIChannelMessageJSONBody,
  type RequestData,
  Routes,
  SnowflakeUtil,
} from "discord.js";
import { LRUCache } from "lru-cache";
import { redrawTurns } from "../../src/chat/delivery/redraw-turns.js";
import { DeliveryError, type Outgoing, type Platform } from "../../src/chat/platform-port.js";
import { type Api, hasCode, isRateLimit } from "./api.js";
import type { Channels } from "./channels.js";
import { buttonRows, NO_PINGS } from "./components.js";
import { asDeliveryError, isInDoubt } from "./delivery-error.js";
import { discordMarkdown } from "./markup.js";

export const MAX_TEXT_LENGTH = 2000;
const HOUR_MS = 3_600_000;
/** Discord promises to remember a nonce only for "a few minutes". */
const NONCE_LIFE_MS = 120_000;
/** Cards and drafts get half of the 50 requests a second. */
const REDRAW_TURN_MS = 40;

export function createPlatform(api: Api, channels: Channels, now: () => number = Date.now): Platform {
  /** By nonce, the time of the first try that may have arrived. */
  const firstDoubts = new LRUCache<string, number>({ max: 2000 });
  const spareInMs = (conversation: string): number => api.spareInMs(channels.idOf(conversation));
  const turnInMs = redrawTurns<string>(REDRAW_TURN_MS);

  async function edit(channel: string, id: string, message: Outgoing): Promise<void> {
    const patch = (): Promise<unknown> => api.call("Patch", Routes.channelMessage(channel, id), requestOf(message));
    try {
      await patch();
    } catch (error) {
      if (!hasCode(error, RESTJSONErrorCodes.InvalidActionOnArchivedThread)) throw error;
      // Reopening lets an old card lose its buttons. Where that is refused, a new card is posted.
      await api
        .call("Patch", Routes.channel(channel), { body: { archived: false } })
        .catch(() => Promise.reject(error));
      await patch();
    }
  }

  return {
    name: "discord",
    markup: discordMarkdown,
    limits: { textLength: MAX_TEXT_LENGTH, fileBytes: 10 * 1024 * 1024 },
    redrawInMs: (conversation) => spareInMs(conversation) || turnInMs(conversation),
    nonceLifeMs: NONCE_LIFE_MS,

    async send(conversation, message, nonce) {
      const answered = message.replyTo ?? message.prompt?.replyTo;
      const request = requestOf(message, {
        nonce,
        enforce_nonce: true,
        ...(message.silent && { flags: MessageFlags.SuppressEmbeds | MessageFlags.SuppressNotifications }),
        ...(answered && { message_reference: { message_id: answered, fail_if_not_exists: false } }),
      });
      try {
        const sent = await channels.within(conversation, (id) => api.call("Post", Routes.channelMessages(id), request));
        firstDoubts.delete(nonce);
        return (sent as APIMessage).id;
      } catch (error) {
        // The nonce makes a prompt retry safe. Only one that comes much later can give a second copy.
        const since = firstDoubts.get(nonce);
        const isForgotten = since !== undefined && now() - since > NONCE_LIFE_MS;
        if (isForgotten) firstDoubts.delete(nonce);
        else if (since === undefined && isInDoubt(error)) firstDoubts.set(nonce, now());
        throw asDeliveryError(error, isForgotten);
      }
    },

    async edit(conversation, id, message) {
      try {
        await channels.within(conversation, (channel) => edit(channel, id, message));
      } catch (error) {
        if (!isOldMessageCap(error, id)) throw asDeliveryError(error);
        throw new DeliveryError("Discord takes no more edits of a message this old", { kind: "stale" });
      }
    },

    async typing(conversation) {
      // Two hundred indicators alone would use up the bot's requests.
      if (spareInMs(conversation) > 0) return;
      await channels
        .within(conversation, (channel) => api.call("Post", Routes.channelTyping(channel)))
        .catch((error: unknown) => Promise.reject(asDeliveryError(error)));
    },
  };
}

function requestOf({ text, buttons, file }: Outgoing, extra: RESTPostAPIChannelMessageJSONBody = {}): RequestData {
  return {
    body: {
      content: text,
      components: buttonRows(buttons),
      // A preview would have Discord fetch whatever address a model wrote.
      flags: MessageFlags.SuppressEmbeds,
      ...(file && { attachments: [{ id: "0", filename: file.name }] }),
      ...extra,
      ...NO_PINGS,
    },
    files: file && [{ name: file.name, data: file.bytes }],
  };
}

/** Error 30046 comes as a 429 outside the route's own bucket, and discord.js does not pass on the code of a 429. */
function isOldMessageCap(error: unknown, id: string): boolean {
  return isRateLimit(error) && error.sublimitTimeout > 0 && Date.now() - SnowflakeUtil.timestampFrom(id) > HOUR_MS;
}
