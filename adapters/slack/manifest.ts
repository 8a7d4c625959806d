/** The bot token's scopes, each with what fails without it. */
export const SCOPES: Record<string, string> = {
  commands: "take /wf",
  "chat:write": "send messages",
  "app_mentions:read": "hear mentions",
  "im:history": "read direct messages",
  "im:write": "send files and card updates to a person",
  "channels:history": "read public channels",
  "groups:history": "read private channels",
  "mpim:history": "read group messages",
  "files:read": "read attachments",
  "files:write": "send files",
  "users:read": "show people's names",
};

export function setUpGuide(): string {
  const manifest = {
    display_information: { name: "Cuegate" },
    features: {
      bot_user: { display_name: "Cuegate", always_online: true },
      app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
      slash_commands: [{ command: "/wf", description: "Run and decide workflows", should_escape: true }],
    },
    oauth_config: { scopes: { bot: Object.keys(SCOPES) } },
    settings: {
      socket_mode_enabled: true,
      interactivity: { is_enabled: true },
      event_subscriptions: {
        bot_events: ["app_mention", "message.im", "message.channels", "message.groups", "message.mpim"],
      },
    },
  };
  return [
    'For Slack, create an app "From a manifest" at https://api.slack.com/apps with this, and install it:',
    JSON.stringify(manifest),
    "Then generate an app-level token with the scope connections:write, under Basic Information.",
  ].join("\n\n");
}
