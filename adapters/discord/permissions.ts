import { type APIInteraction, Constants, PermissionsBitField } from "discord.js";

/** What the invite link asks for. */
export const INVITED_WITH = PermissionsBitField.resolve([
  "ViewChannel",
  "SendMessages",
  "SendMessagesInThreads",
  "AttachFiles",
  "ReadMessageHistory",
]);

/** The permissions without which the bot cannot post where an interaction came from. */
export function lackingPermissions({ guild_id: guild, channel, app_permissions: held }: APIInteraction): string[] {
  if (guild === undefined) return [];
  const isThread = Constants.ThreadChannelTypes.some((type) => type === channel?.type);
  return new PermissionsBitField(BigInt(held)).missing([
    "ViewChannel",
    isThread ? "SendMessagesInThreads" : "SendMessages",
  ]);
}
