import type { PlatformDefinition } from "../../src/app/platform-definition-port.js";
import { discordMarkdown } from "./markup.js";
import { DISCORD, type DiscordSettings } from "./settings.js";

export const discordDefinition: PlatformDefinition<DiscordSettings> = {
  ...DISCORD,
  markups: { discord: discordMarkdown },
  pairingCommand: (code) => `/wf pair ${code}`,
  check: async (settings, env) => (await import("./check.js")).checkDiscord(settings, env),
  start: async (app) => (await import("./start.js")).startDiscord(app),
};
