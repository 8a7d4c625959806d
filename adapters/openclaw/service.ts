import { AsyncLocalStorage } from "node:async_hooks";
import { createCuegate } from "../../src/app/app.js";
import type { Cuegate } from "../../src/app/app-port.js";
import { formatDiagnostics } from "../../src/definition/diagnostics.js";
import { type Log, messageOf } from "../../src/system/log.js";
import { ownersOf } from "./access.js";
import { agentIdOf } from "./agent-id.js";
import { Channels } from "./channels.js";
import { keepHostNote } from "./command-menu.js";
import { HostEvents } from "./events.js";
import { homeOf } from "./home.js";
import type {
  CommandContext,
  CommandResult,
  HookContext,
  HookEvent,
  Host,
  HostSdk,
  HostTool,
  PluginApi,
  PressContext,
  ToolContext,
} from "./host-port.js";
import { hostTools } from "./host-tools.js";
import { Inbox } from "./inbox.js";
import { isOurSession } from "./names.js";
import { Sessions } from "./sessions.js";
import { HostAgent } from "./sub-agent.js";
import { mirrorRuns } from "./task-flows.js";
import { stepToolsFor, toolsFor } from "./tools.js";

/** The gateway's own token, its channels' tokens and its providers' keys. */
const HOST_SECRET = /^OPENCLAW_\w*(TOKEN|PASSWORD)$|_(API_KEYS?|BOT_TOKEN|APP_TOKEN|OAUTH_TOKEN|SIGNING_SECRET)$/;
const FAULT = "Cuegate could not do that. The gateway's log has the cause.";

/** What the host's callbacks reach. A fault in any of these is logged, and never thrown at the host. */
export interface Running {
  command(context: CommandContext): Promise<CommandResult>;
  press(context: PressContext): Promise<void>;
  /** Says whether the message was for us. */
  message(event: HookEvent, context: HookContext): Promise<boolean>;
  hear(hook: string, event: HookEvent, context: HookContext): Promise<void>;
  tools(context: ToolContext): HostTool[];
  /** Why an agent step may not make this tool call, if it may not. */
  objectionTo(session: string, call: HookEvent): Promise<string | undefined>;
  runOf(session: string): string | undefined;
  close(): Promise<void>;
}

export async function startService(api: PluginApi, sdk: HostSdk, stateDir: string): Promise<Running> {
  const host: Host = {
    sdk,
    subAgents: api.runtime.subagent,
    settings: api.pluginConfig ?? {},
    config: () => api.runtime.config.current(),
  };
  const sessions = new Sessions(() => app, host.subAgents);
  const agent = new HostAgent(host, sessions, () => app.config);
  const agents = { default: agent, openclaw: agent };
  const toolServers = { openclaw: hostTools(host) };
  const app: Cuegate = await createCuegate({
    home: homeOf(api, stateDir),
    agents,
    toolServers,
    admins: () => ownersOf(host.config()),
    secretVariables: Object.keys(process.env).filter((name) => HOST_SECRET.test(name)),
    log: logTo(api.logger),
  });
  const stopHearing = api.runtime.events.onAgentEvent((event) => agent.hear(event));
  const stopMirroring = mirrorRuns(app, () =>
    api.runtime.tasks.async.managedFlows.bindSession({ sessionKey: `agent:${agentIdOf(host)}:main` }),
  );
  async function close(): Promise<void> {
    await stopMirroring();
    await app.close();
    stopHearing();
  }
  try {
    const channels = new Channels(app, host);
    const leftOver = await sessions.leftOver();
    await app.start();
    for (const key of leftOver) sessions.end(key);
    const server = host.settings.http ? await (await import("../http/index.js")).serveHttp(app) : undefined;
    keepHostNote(app, host, { agents: Object.keys(agents), toolServers: Object.keys(toolServers) });
    await introduce(app, server?.signInLink());
    return {
      ...entrances(app, host, channels, agent),
      async close() {
        await server?.close();
        await close();
      },
    };
  } catch (error) {
    await close();
    throw error;
  }
}

function entrances(app: Cuegate, host: Host, channels: Channels, agent: HostAgent): Omit<Running, "close"> {
  const inbox = new Inbox(app, host, channels);
  const events = new HostEvents(app, host);
  // The host keeps a request's authority in its async context, and revokes it when the request ends. A run outlives
  // the request that started it, so all work is done in the service's context.
  const asService = AsyncLocalStorage.snapshot();

  async function safely<Result>(work: () => Promise<Result> | Result, otherwise: Result): Promise<Result> {
    try {
      return await asService(work);
    } catch (error) {
      app.log.error({}, messageOf(error));
      return otherwise;
    }
  }

  return {
    command: (context) => safely(() => inbox.command(context), { text: FAULT }),
    press: (context) => safely(() => inbox.press(context), undefined),
    message: (event, context) => safely(() => inbox.message(event, context), false),
    hear: (hook, event, context) =>
      safely(() => {
        if (hook === "message_received") inbox.note(event, context);
        return events.forward(hook, event, context);
      }, undefined),
    tools: (context) =>
      isOurSession(context.sessionKey)
        ? stepToolsFor(agent.toolsOf(context.sessionKey), asService)
        : toolsFor(app, host, context, asService),
    objectionTo: (session, call) => safely(() => agent.objectionTo(session, call), FAULT),
    runOf: (session) => agent.runOf(session),
  };
}

async function introduce({ config, catalog, operations, log }: Cuegate, link: string | undefined): Promise<void> {
  log.info({}, `Cuegate is running, with its files in ${config.home}`);
  log.info({}, link ? `Its console is at ${link}` : "For its console, set plugins.entries.cuegate.config.http to true");
  const problems = [
    ...config.warnings,
    ...catalog.list("own").flatMap(({ plan, diagnostics }) => (plan ? [] : diagnostics)),
  ];
  if (problems.length > 0) log.warn({}, formatDiagnostics(operations.withoutSecrets(problems)));
  if ((await operations.admins()).length > 0) return;
  log.warn(
    {},
    "Cuegate has no admin, so nobody approves new workflows or hears of scheduled runs. Set commands.ownerAllowFrom.",
  );
}

function logTo(logger: PluginApi["logger"]): Log {
  const at =
    (level: keyof Log): Log["info"] =>
    (fields, message) =>
      logger[level]?.(`cuegate: ${message}${Object.keys(fields).length > 0 ? ` ${JSON.stringify(fields)}` : ""}`);
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}
