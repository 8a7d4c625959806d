import * as z from "zod/mini";
import { url } from "../../src/config/fields.js";
import { allowList, type ConfigurablePlatform } from "../../src/config/platform-settings.js";

const NOT_A_PERSON =
  "this must be a person's numeric id: not a user name, and not a channel, whose members it would not authorise";
const role = z.string().check(z.regex(/^\d+$/, { error: "this must be a role's numeric id" }));

export interface DiscordSettings {
  token?: string;
  apiRoot: string;
}

export const DISCORD: ConfigurablePlatform<DiscordSettings> = {
  name: "discord",
  title: "Discord",
  credentials: [
    { field: "token", variable: "DISCORD_BOT_TOKEN", question: "Discord bot token, from Bot in the developer portal" },
  ],
  settings: z.object({
    token: z.optional(z.string()),
    allow: allowList("discord", /\d+/, NOT_A_PERSON),
    allowRoles: z._default(z.array(role), []),
    apiRoot: z._default(url, "https://discord.com/api"),
  }),
};
