import * as z from "zod/mini";
import { url } from "../../src/config/fields.js";
import { allowList, type ConfigurablePlatform } from "../../src/config/platform-settings.js";

const NOT_A_PERSON =
  "this must be a member id such as U012AB3CD, from Copy member ID in a profile: not a name, and not a channel";

export interface SlackSettings {
  token?: string;
  appToken?: string;
  apiRoot: string;
}

export const SLACK: ConfigurablePlatform<SlackSettings> = {
  name: "slack",
  title: "Slack",
  credentials: [
    { field: "token", variable: "SLACK_BOT_TOKEN", question: "Slack bot token (xoxb-), from OAuth & Permissions" },
    {
      field: "appToken",
      variable: "SLACK_APP_TOKEN",
      question: "Slack app-level token (xapp-), from Basic Information",
    },
  ],
  settings: z.object({
    token: z.optional(z.string()),
    appToken: z.optional(z.string()),
    allow: allowList("slack", /[UW][A-Z\d]+/, NOT_A_PERSON),
    apiRoot: z._default(url, "https://slack.com/api"),
  }),
};
