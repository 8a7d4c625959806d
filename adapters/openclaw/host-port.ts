// The part of OpenClaw's plugin interface that is used here, as of 2026.9.6. The host is too big to install for its types.

export interface ChannelConfig {
  allowFrom?: (string | number)[];
  groupAllowFrom?: (string | number)[];
  accounts?: Record<string, ChannelConfig | undefined>;
}

export interface HostConfig {
  channels?: Record<string, ChannelConfig | undefined>;
  commands?: { ownerAllowFrom?: (string | number)[]; allowFrom?: object };
  plugins?: {
    entries?: Record<
      string,
      { subagent?: { allowModelOverride?: boolean }; hooks?: { allowConversationAccess?: boolean } }
    >;
  };
}

/** `plugins.entries.cuegate.config`, which the host checks against the manifest. */
export interface PluginSettings {
  home?: string;
  agentId?: string;
  http?: boolean;
}

export interface CommandContext {
  channel: string;
  senderId?: string;
  isAuthorizedSender: boolean;
  gatewayClientScopes?: string[];
  commandBody: string;
  /** The conversation. `to` is not: on some channels it names the bot, or the slash command. */
  from?: string;
  accountId?: string;
  messageThreadId?: string | number;
}

export type CommandResult = { text: string } | { suppressReply: true };

export interface PressContext {
  channel: string;
  accountId?: string;
  conversationId: string;
  threadId?: string | number;
  senderId?: string;
  senderUsername?: string;
  auth: { isAuthorizedSender: boolean };
  /** Telegram has the first pair, and Discord and Slack the second. */
  callbackId?: string;
  callback?: { payload: string; messageId: number };
  interactionId?: string;
  interaction?: { payload: string; messageId?: string; messageTs?: string };
  respond: { clearButtons?(): Promise<void>; acknowledge?(): Promise<void> };
}

/** The fields of a hook's event that are read here. Each hook has some of them, and more. */
export interface HookEvent {
  content?: string;
  messageId?: string;
  replyToId?: string;
  timestamp?: number;
  isGroup?: boolean;
  from?: string;
  threadId?: string | number;
  media?: { path?: string }[];
  metadata?: { senderName?: string };
  toolName?: string;
  toolCallId?: string;
  params?: Record<string, unknown>;
  runId?: string;
  sessionKey?: string;
  childSessionKey?: string;
  targetSessionKey?: string;
}

export interface HookContext {
  channelId?: string;
  accountId?: string;
  conversationId?: string;
  senderId?: string;
  sessionKey?: string;
  agentId?: string;
}

export interface ToolContext {
  sessionKey?: string;
  requesterSenderId?: string;
  senderIsOwner?: boolean;
  deliveryContext?: { channel?: string; to?: string; accountId?: string; threadId?: string | number };
}

export interface HostTool {
  name: string;
  label: string;
  description: string;
  parameters: object;
  execute(
    callId: string,
    args: unknown,
    signal?: AbortSignal,
  ): Promise<{ content: { type: "text"; text: string }[]; details: unknown }>;
}

export interface TranscriptMessage {
  role?: string;
  content?: string | { type: string; text?: string }[];
  usage?: { input?: number; output?: number; cacheRead?: number; cacheWrite?: number; cost?: { total?: number } };
}

export interface RunOutcome {
  status: "ok" | "error" | "timeout" | "pending";
  error?: string;
  endedAt?: number;
  stopReason?: string;
  terminalReply?: { text?: string };
}

export interface SubAgents {
  run(request: {
    sessionKey: string;
    message: string;
    extraSystemPrompt?: string;
    model?: string;
    cwd: string;
    promptMode: "minimal";
    lightContext: true;
    deliver: false;
    disableTools: boolean;
    idempotencyKey?: string;
  }): Promise<{ runId: string }>;
  waitForRun(request: { runId: string; timeoutMs: number }): Promise<RunOutcome>;
  getSessionMessages(request: { sessionKey: string; limit: number }): Promise<{ messages: TranscriptMessage[] }>;
  deleteSession(request: { sessionKey: string }): Promise<void>;
}

/** What the host's agents do, as they do it. */
export interface AgentEvent {
  runId: string;
  sessionKey?: string;
  stream: string;
  data: {
    text?: string;
    delta?: string;
    replace?: boolean;
    phase?: string;
    name?: string;
    toolCallId?: string;
    args?: unknown;
    result?: unknown;
    isError?: boolean;
  };
}

export interface TaskFlow {
  flowId: string;
  revision: number;
  status: string;
  cancelRequestedAt?: number;
}

type FlowChange = (change: {
  flowId: string;
  expectedRevision: number;
  status?: "queued" | "running";
  blockedSummary?: string;
}) => Promise<{ applied: boolean }>;

export interface TaskFlows extends Record<"setWaiting" | "resume" | "finish" | "fail", FlowChange> {
  createManaged(flow: {
    controllerId: string;
    goal: string;
    status: "running";
    notifyPolicy: "silent";
  }): Promise<TaskFlow>;
  get(flowId: string): Promise<TaskFlow | undefined>;
}

/** As much of a Commander command as is used. */
export interface CliCommand {
  command(name: string): CliCommand;
  description(text: string): CliCommand;
  argument(usage: string): CliCommand;
  helpOption(isOn: false): CliCommand;
  allowUnknownOption(): CliCommand;
  action(act: () => Promise<void>): CliCommand;
}

export interface PluginApi {
  /** In some modes there is no `runtime`. */
  registrationMode?: string;
  /** Where the package is installed. The code itself may run from a copy. */
  rootDir?: string;
  config: HostConfig;
  pluginConfig?: PluginSettings;
  logger: Record<"info" | "warn" | "error", (message: string) => void> & { debug?(message: string): void };
  runtime: {
    version: string;
    config: { current(): HostConfig };
    state: { resolveStateDir(): string };
    subagent: SubAgents;
    events: { onAgentEvent(listener: (event: AgentEvent) => void): () => void };
    tasks: { async: { managedFlows: { bindSession(owner: { sessionKey: string }): TaskFlows } } };
  };
  registerCli(
    registrar: (context: { program: CliCommand }) => void,
    options: {
      descriptors: { name: string; description: string; hasSubcommands: boolean; machineOutput(): boolean }[];
    },
  ): void;
  registerService(service: {
    id: string;
    start(context: { stateDir: string }): Promise<void>;
    stop(): Promise<void>;
  }): void;
  registerCommand(command: {
    name: string;
    description: string;
    acceptsArgs: boolean;
    handler(context: CommandContext): Promise<CommandResult>;
  }): void;
  registerInteractiveHandler(registration: {
    channel: string;
    namespace: string;
    handler(context: PressContext): Promise<{ handled: true }>;
  }): void;
  registerTool(factory: (context: ToolContext) => HostTool[], options: { names: string[] }): void;
  on(hook: string, handler: (event: HookEvent, context: HookContext) => unknown, options?: { timeoutMs: number }): void;
}

export interface Route {
  channel: string;
  to: string;
  accountId?: string;
  threadId?: string;
}

export interface Payload {
  text: string;
  mediaUrl?: string;
  presentation?: { blocks: object[] };
}

export interface SendOutcome {
  status: "sent" | "suppressed" | "partial_failed" | "failed";
  results?: { messageId: string }[];
  reason?: string;
  error?: unknown;
}

/** What is imported from the host's own package. */
export interface HostSdk {
  sendDurableMessageBatch(
    request: Route & {
      cfg: HostConfig;
      payloads: Payload[];
      forceDocument: boolean;
      silent?: boolean;
      replyToId?: string;
      mediaAccess?: { localRoots: string[] };
      deliveryRetryOwner: "caller";
    },
  ): Promise<SendOutcome>;
  resolveCommandAuthorization(request: {
    ctx: { Provider: string; SenderId: string; AccountId?: string };
    cfg: HostConfig;
    commandAuthorized: boolean;
  }): { isAuthorizedSender: boolean };
  hasControlCommand(text: string, cfg: HostConfig): boolean;
  listAgentIds(cfg: HostConfig): string[];
  listSkillCommandsForAgents(request: { cfg: HostConfig }): { name: string }[];
  listProviderPluginCommandSpecs(provider?: string): { name: string; description: string }[];
  /** A request to the gateway's public API, signed in as the host's own command line is. */
  callGateway(method: string, params: object, options: { scopes: string[]; signal: AbortSignal }): Promise<unknown>;
}

export interface Host {
  sdk: HostSdk;
  subAgents: SubAgents;
  settings: PluginSettings;
  /** As it is now. */
  config(): HostConfig;
}
