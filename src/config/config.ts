import type { Diagnostic } from "../definition/catalog-port.js";
import type { AgentConfig, PlatformConfig, TranscribeConfig } from "./sections.js";

export type { AgentConfig };

export type McpServerConfig =
  | { command: string; args: string[]; env: Record<string, string> }
  | { url: string; headers: Record<string, string>; type?: "sse" };

export interface RepoConfig {
  path: string;
  base?: string;
  setup?: string;
  test?: string;
  remote?: string;
  /** Who may use it, beside the admins. Everyone who may use the bot, when it is absent. */
  allow?: string[];
}

/** `cuegate.yaml` with its defaults filled in, `${NAME}` expanded, ids as text and paths absolute. */
export interface Config {
  home: string;
  agents: Record<string, AgentConfig>;
  mcpServers: Record<string, McpServerConfig>;
  repos: Record<string, RepoConfig>;
  transcribe?: TranscribeConfig;
  /** The section of each chat platform that Cuegate ships, by its name. */
  platforms: Record<string, PlatformConfig>;
  admins: string[];
  http: false | { host: string; port: number; token?: string; allowedHosts: string[] };
  /** A call to `/hooks/NAME` that proves its secret becomes the event `webhook.NAME`. */
  webhooks: Record<string, { secret: string }>;
  /** The session that gets what is said to the bot and starts nothing else. `true` is the one called `assistant`. */
  assistant?: string | boolean;
  workflowDirs: string[];
  personaDirs: string[];
  history: number;
  historyDays: number;
  language: "en" | "zh";
  timezone?: string;
  passEnv: string[];
  sandbox: "auto" | "none";
  maxAgents: number;
  database?: string;
  limits: {
    commandsPerMinute: number;
    queuedRuns: number;
    toolRounds: number;
    schedules: number;
    scheduleMinutes: number;
  };
  /** The process's environment over the home's `.env`. */
  env: Record<string, string>;
  /** The environment for scripts and agents: the process's, less the bot's own secrets, plus `passEnv`. */
  childEnv: Record<string, string>;
  /** Tokens and keys, which must reach no log, store or chat. */
  secrets: string[];
  warnings: Diagnostic[];
}
