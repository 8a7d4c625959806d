// What has to be known when the host loads the plugin, before any of the engine is.

export const PLUGIN_ID = "cuegate";

/** Every button's action starts with this and a colon, which is how the host routes a press. */
export const BUTTON_NAMESPACE = "cg";
/** The channels whose presses the host hands to a plugin. */
export const BUTTON_CHANNELS = ["telegram", "discord", "slack"];

export const TOOL_NAMES = ["list", "guide", "validate", "run", "status", "cancel", "search", "read"].map(
  (name) => `cuegate_${name}`,
);

/** Offered only to a step's own agent: to one that may ask, and to a session that acts for whoever spoke. */
export const STEP_TOOL_NAMES = ["cuegate_ask", "cuegate_schedule", "cuegate_send_file"];

/** Also in `package.json`, where the host checks it before it installs or loads the plugin. */
export const OLDEST_HOST = "2026.9.6";

/** The hooks that only observe. Each becomes the event `openclaw.NAME`. */
export const FORWARDED_HOOKS = [
  "message_received",
  "message_sent",
  "session_start",
  "session_end",
  "before_reset",
  "before_compaction",
  "after_compaction",
  "after_tool_call",
  "subagent_spawned",
  "subagent_ended",
  "cron_changed",
  "skill_changed",
  "gateway_start",
  "gateway_stop",
];
/** The host refuses this one, with a warning, unless the operator has allowed access to conversations. */
export const CONVERSATION_HOOK = "agent_end";

export const SESSION_MARK = ":subagent:cuegate-";

/** Whether a session is that of one of the host's automations, which only its owner can make. */
export const isAutomation = (key: string | undefined): boolean => /^agent:[^:]+:cron:/.test(key ?? "");

/** Whether a session is that of an agent step. */
export const isOurSession = (key: string | undefined): key is string => key?.includes(SESSION_MARK) === true;
