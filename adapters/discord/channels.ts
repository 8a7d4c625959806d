import { type APIChannel, RESTJSONErrorCodes, Routes } from "discord.js";
import { LRUCache } from "lru-cache";
import { DeliveryError } from "../../src/chat/platform-port.js";
import { type Api, hasCode } from "./api.js";

const PREFIX = "discord:";

/** Where an event happened. Only a server's events have a `guild`. */
export interface Origin {
  channel: string;
  guild: string | undefined;
  user: string;
}

/** Translates between addresses and channels. A direct conversation has its person's address, not its channel's. */
export interface Channels {
  conversationOf(origin: Origin): string;
  /** As far as is known without asking Discord. */
  idOf(conversation: string): string;
  within<Result>(conversation: string, act: (channel: string) => Promise<Result>): Promise<Result>;
}

export function createChannels(api: Api): Channels {
  const directChannels = new LRUCache<string, string>({ max: 2000 });

  function idOf(conversation: string): string {
    const id = conversation.slice(PREFIX.length);
    return directChannels.get(id) ?? id;
  }

  return {
    idOf,
    conversationOf({ channel, guild, user }) {
      if (guild !== undefined) return PREFIX + channel;
      directChannels.set(user, channel);
      return PREFIX + user;
    },

    async within(conversation, act) {
      const id = conversation.slice(PREFIX.length);
      if (!/^\d{1,20}$/.test(id)) {
        throw new DeliveryError(`"${conversation}" is not discord: followed by a numeric id`, { kind: "refused" });
      }
      try {
        return await act(idOf(conversation));
      } catch (error) {
        if (!hasCode(error, RESTJSONErrorCodes.UnknownChannel)) throw error;
      }
      // Ids of people and of channels look alike and never coincide, so one that is no channel's may be a person's.
      const direct = (await api.call("Post", Routes.userChannels(), { body: { recipient_id: id } })) as APIChannel;
      directChannels.set(id, direct.id);
      return act(direct.id);
    },
  };
}
