/** A person's direct messages, a channel, or a thread in a channel. */
export type Place = { user: string } | { channel: string; thread?: string };

export const personOf = (user: string): string => `slack:${user}`;
export const isDirect = (channel: string): boolean => channel.startsWith("D");

/** The same addresses as under OpenClaw, so that a home's files and runs mean the same with either. */
export function conversationOf({ channel, user, thread }: { channel: string; user: string; thread?: string }): string {
  if (isDirect(channel)) return personOf(user);
  return `slack:channel:${channel}${thread ? `;thread=${thread}` : ""}`;
}

export function placeOf(conversation: string): Place | undefined {
  const [, user] = /^slack:([UW][A-Z\d]+)(?:;thread=[\d.]+)?$/.exec(conversation) ?? [];
  if (user) return { user };
  const [, channel, thread] = /^slack:channel:([CG][A-Z\d]+)(?:;thread=(\d+\.\d+))?$/.exec(conversation) ?? [];
  return channel ? { channel, thread } : undefined;
}

export const threadOf = (conversation: string): string | undefined =>
  conversation.startsWith("slack:channel:") ? conversation.split(";thread=")[1] : undefined;
export const withoutThread = (conversation: string): string => conversation.replace(/;.*/, "");
