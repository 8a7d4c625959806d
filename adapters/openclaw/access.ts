import { isPrivate, type Place, personOf } from "./address.js";
import type { ChannelConfig, Host, HostConfig } from "./host-port.js";

/** The host's owners, who are admins here. One that names no channel counts where a channel's own list has it. */
export function ownersOf({ commands, channels = {} }: HostConfig): string[] {
  return (commands?.ownerAllowFrom ?? []).map(String).flatMap((owner) => {
    if (owner.endsWith("*")) return [];
    if (/^[a-z][a-z0-9-]*:\S+$/.test(owner)) return [owner];
    return Object.keys(channels).flatMap((channel) =>
      lists(channels[channel]?.allowFrom, owner) ? personOf(channel, owner) : [],
    );
  });
}

/**
 * Whether someone could use `/wf` there. The host says so for commands and presses, but a hook or a tool gets no
 * verdict, and is reached by every member of an open group.
 */
export function mayCommand({ sdk, config }: Host, place: Place): boolean {
  const { channel, senderId, accountId } = place;
  if (!senderId) return false;
  const cfg = config();
  const shared = cfg.channels?.[channel];
  const { allowFrom = [], groupAllowFrom = [] }: ChannelConfig = {
    ...shared,
    ...shared?.accounts?.[accountId ?? "default"],
  };
  // A private message has already passed the channel's own policy, pairing included.
  const isAdmitted =
    isPrivate(place) ||
    lists([...allowFrom, ...groupAllowFrom], senderId) ||
    ownersOf(cfg).includes(personOf(channel, senderId));
  // Naming an owner keeps commands from everyone else, but not on Telegram.
  if (channel === "telegram" && !cfg.commands?.allowFrom) return isAdmitted;
  const ctx = { Provider: channel, SenderId: senderId, AccountId: accountId };
  return sdk.resolveCommandAuthorization({ ctx, cfg, commandAuthorized: isAdmitted }).isAuthorizedSender;
}

/** Only a person's own id counts, with or without a prefix such as `tg:`. A wildcard or a room's id names nobody. */
function lists(entries: ChannelConfig["allowFrom"], senderId: string): boolean {
  return (entries ?? [])
    .map(String)
    .some((entry) => entry === senderId || entry.replace(/^([a-z]+:)+/, "") === senderId);
}
