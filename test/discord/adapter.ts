import { startDiscord } from "../../adapters/discord/start.js";
import type { Adapter } from "../chat/stage.js";
import { type DiscordServer, startDiscordServer } from "../support/discord-server.js";

/** Code is shown as it is, and elsewhere a backslash makes a mark literal. */
const MARKUP = /```\w*\n(.*?)\n```|`([^`]+)`|\\(.)|\*+|~~|^> /gms;

export const discordAdapter: Adapter<DiscordServer> = {
  open: () => startDiscordServer(),
  connect: (app) => startDiscord(app),
  readable: (text) => text.replace(MARKUP, "$1$2$3"),
  honoursNonce: true,
};
