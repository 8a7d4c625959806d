import type { Route } from "./host-port.js";

/** The Control UI and the terminal interface. The host can answer a command there, but cannot send anything later. */
export const WEBCHAT = "webchat";
const DEFAULT_ACCOUNT = "default";
/** Their ids do not show whether they are a person's or a room's, so the host wants `user:` or `channel:` in front. */
const MARKS_KINDS = new Set(["discord", "slack"]);

/** A conversation as the host names it, which differs between commands, presses, hooks and tools. */
export interface Place {
  channel: string;
  id: string;
  accountId?: string;
  threadId?: string | number;
  senderId?: string;
}

export const personOf = (channel: string, senderId: string): string => `${channel}:${senderId}`;

/** One address for each conversation: `CHANNEL:ID`, then `;thread=ID` and `;account=ID` where they apply. */
export function addressOf(place: Place): string {
  const { channel, accountId = DEFAULT_ACCOUNT } = place;
  const { target, thread } = locate(place);
  const parts = [
    `${channel}:${escaped(target)}`,
    thread !== undefined && (channel === "telegram" ? `:${thread}` : `;thread=${escaped(thread)}`),
    accountId !== DEFAULT_ACCOUNT && `;account=${escaped(accountId)}`,
  ];
  return parts.filter(Boolean).join("");
}

export const isPrivate = (place: Place): boolean => locate(place).target === place.senderId;

export function routeOf(address: string): Route {
  const [head = "", ...options] = address.split(";");
  const [channel = "", ...rest] = head.split(":");
  const option = (name: string): string | undefined => {
    const found = options.find((one) => one.startsWith(`${name}=`));
    return found && unescaped(found.slice(name.length + 1));
  };
  const accountId = option("account");
  if (channel === "telegram") return { channel, to: rest[0] ?? "", threadId: rest[1], accountId };
  const target = unescaped(rest.join(":"));
  const to = MARKS_KINDS.has(channel) && !target.includes(":") ? `user:${target}` : target;
  return { channel, to, threadId: option("thread"), accountId };
}

function locate({ channel, id, threadId, senderId }: Place): { target: string; thread?: string } {
  const bare = id.startsWith(`${channel}:`) ? id.slice(channel.length + 1) : id;
  const thread = threadId === undefined || threadId === "" ? undefined : String(threadId);
  if (channel === "telegram") {
    const [chat = "", topic = thread] = bare.replace(/^group:/, "").split(":topic:");
    // The host calls a forum's General topic 1, and Telegram itself gives it no number.
    return { target: chat, thread: topic === "1" ? undefined : topic };
  }
  if (!MARKS_KINDS.has(channel)) return { target: bare, thread };
  const target = bare.replace(/^user:/, "").replace(/^group:/, "channel:");
  // A thread on Discord is a channel of its own.
  if (channel === "discord") return { target };
  return { target: /^D\w+$/.test(target) ? (senderId ?? target) : target.replace(/^[CG]\w+$/, "channel:$&"), thread };
}

const escaped = (text: string): string => text.replace(/[%;\s]/g, encodeURIComponent);
const unescaped = (text: string): string => text.replace(/(%[0-9A-F]{2})+/g, decodeURIComponent);
