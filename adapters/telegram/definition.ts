import type { PlatformDefinition } from "../../src/app/platform-definition-port.js";
import { telegramHtml } from "./markup.js";
import { TELEGRAM, type TelegramSettings } from "./settings.js";

export const telegramDefinition: PlatformDefinition<TelegramSettings> = {
  ...TELEGRAM,
  markups: { "telegram-html": telegramHtml },
  pairingCommand: (code) => `/start ${code}`,
  check: async (settings, env) => (await import("./check.js")).checkTelegram(settings, env),
  start: async (app) => (await import("./start.js")).startTelegram(app),
};
