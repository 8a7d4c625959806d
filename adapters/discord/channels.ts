import { type APIChannel, RESTJSONErrorCodes, Routes } from "discord.js";
import { DeliveryError } from "../../src/chat/platform-port.js";
import { type Api, hasCode } from "./api.js";
import { recent } from "./recent.js";

/** Where an event happened. Only a server's events have a `guild`. */
export interface Origin {
  channel: string;
  guild: string | undefined;
  user: string;
}

/** Translates between addresses and channels. A direct conversation has its person's address, not its channel's. */
export interface Channels {
  conversationOf(origin: Origin): string;
  within<Result>(conversation: string, act: (channel: string) => Promise<Result>): Promise<Result>;
}

export function createChannels(api: Api): Channels {
  const directChannels = recent<string>();
  return {
    conversationOf({ channel, guild, user }) {
      if (guild !== undefined) return `discord:${channel}`;
      directChannels.set(user, channel);
      return `discord:${user}`;
    },

    async within(conversation, act) {
      const id = /^discord:(\d{1,20})$/.exec(conversation)?.[1];
      if (id === undefined) {
        throw new DeliveryError(`"${conversation}" is not discord: followed by a numeric id`, { kind: "refused" });
      }
      try {
        return await act(directChannels.get(id) ?? id);
      } catch (error) {
        if (!hasCode(error, RESTJSONErrorCodes.UnknownChannel)) throw error;
      }
      // Ids of people and of channels look alike and never coincide, so one that is no channel's may be a person's.
      const direct = (await api("Post", Routes.userChannels(), { body: { recipient_id: id } })) as APIChannel;
      directChannels.set(id, direct.id);
      return act(direct.id);
    },
  };
}
