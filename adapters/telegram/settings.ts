import * as z from "zod/mini";
import { url } from "../../src/config/fields.js";
import { allowList, type ConfigurablePlatform } from "../../src/config/platform-settings.js";

const NOT_A_PERSON =
  "this must be a person's numeric id: not a user name, and not a chat, whose members it would not authorise";

export interface TelegramSettings {
  token?: string;
  apiRoot: string;
}

export const TELEGRAM: ConfigurablePlatform<TelegramSettings> = {
  name: "telegram",
  title: "Telegram",
  credentials: [{ field: "token", variable: "TELEGRAM_BOT_TOKEN", question: "Telegram bot token, from @BotFather" }],
  settings: z.object({
    token: z.optional(z.string()),
    allow: allowList("telegram", /\d+/, NOT_A_PERSON),
    apiRoot: z._default(url, "https://api.telegram.org"),
  }),
};
