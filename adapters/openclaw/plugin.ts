import { readHostNote } from "../../src/app/hosted-home.js";
import { messageOf } from "../../src/system/log.js";
import { ageProblem } from "../../src/system/old-host.js";
import { homeOf } from "./home.js";
import type { CommandContext, CommandResult, HostSdk, PluginApi } from "./host-port.js";
import {
  BUTTON_CHANNELS,
  BUTTON_NAMESPACE,
  CONVERSATION_HOOK,
  FORWARDED_HOOKS,
  isOurSession,
  OLDEST_HOST,
  PLUGIN_ID,
  STEP_TOOL_NAMES,
  TOOL_NAMES,
} from "./names.js";
import { type Slot, sharedSlot } from "./slot.js";

/** Longer than a person is given to answer a request for permission. */
const PERMISSION_TIMEOUT_MS = 61 * 60_000;

/** Registration only. The engine is loaded when the host starts the service, which its other commands never do. */
export function createPlugin(
  loadSdk: () => Promise<HostSdk>,
  slot: Slot = sharedSlot(),
): { id: string; register(api: PluginApi): void } {
  return {
    id: PLUGIN_ID,
    register(api) {
      registerCommandLine(api);
      if (api.registrationMode === "cli-metadata") return;
      api.registerService({
        id: PLUGIN_ID,
        start: ({ stateDir }) =>
          slot.start(
            async () => {
              refuseOldHost(api);
              return (await import("./service.js")).startService(api, await loadSdk(), stateDir);
            },
            (failure) => api.logger.error(`Cuegate did not start: ${failure}`),
          ),
        stop: () => slot.stop().catch((error) => api.logger.error(`Cuegate did not stop cleanly: ${messageOf(error)}`)),
      });
      registerChat(api, slot);
      registerEvents(api, slot);
      registerAgents(api, slot);
    },
  };
}

function ageOf({ runtime }: PluginApi): string | undefined {
  const effect = "it lacks calls that the plugin makes";
  return ageProblem({
    name: "OpenClaw",
    version: runtime.version,
    oldest: OLDEST_HOST,
    effect,
    fix: "openclaw update",
  });
}

function refuseOldHost(api: PluginApi): void {
  const problem = ageOf(api);
  if (problem) throw new Error(problem);
}

function registerCommandLine(api: PluginApi): void {
  const description = "Cuegate's command line, on the plugin's home";
  api.registerCli(
    ({ program }) => {
      const command = program.command(PLUGIN_ID).description(description).argument("[words...]");
      command
        .helpOption(false)
        .allowUnknownOption()
        .action(async () => {
          const { runCommandLine } = await import("./command-line.js");
          process.exitCode = await runCommandLine(homeOf(api, api.runtime.state.resolveStateDir()), api.rootDir);
        });
    },
    // A run's result goes to stdout, so the host has to keep its own lines out of it.
    { descriptors: [{ name: PLUGIN_ID, description, hasSubcommands: true, machineOutput: () => true }] },
  );
}

function registerChat(api: PluginApi, slot: Slot): void {
  async function handler(context: CommandContext): Promise<CommandResult> {
    await slot.retry();
    const running = await slot.whenStarted();
    const cause = ageOf(api) ?? "The gateway's log has the cause.";
    return running?.command(context) ?? { text: `Cuegate is not running. ${cause}` };
  }
  // The host publishes its menus before it starts a service, so these are the workflows as the last one left them.
  const workflows = readHostNote(homeOf(api, api.runtime.state.resolveStateDir()))?.commands ?? [];
  for (const command of [{ name: "wf", description: "Run workflows, and decide their gates" }, ...workflows])
    api.registerCommand({ ...command, acceptsArgs: true, handler });
  for (const channel of BUTTON_CHANNELS) {
    api.registerInteractiveHandler({
      channel,
      namespace: BUTTON_NAMESPACE,
      async handler(context) {
        await (await slot.whenStarted())?.press(context);
        // Otherwise the host would give the button's value to its model.
        return { handled: true };
      },
    });
  }
  api.on("before_dispatch", async (event, context) => ({
    handled: (await (await slot.whenStarted())?.message(event, context)) === true,
  }));
}

function registerEvents(api: PluginApi, slot: Slot): void {
  const mayReadConversations = api.config.plugins?.entries?.[PLUGIN_ID]?.hooks?.allowConversationAccess;
  for (const hook of [...FORWARDED_HOOKS, ...(mayReadConversations ? [CONVERSATION_HOOK] : [])]) {
    api.on(hook, (event, context) => {
      if (slot.running) return slot.running.hear(hook, event, context);
      // Some of these hold the host up until they return.
      void slot.whenStarted().then((running) => running?.hear(hook, event, context));
      return undefined;
    });
  }
}

function registerAgents(api: PluginApi, slot: Slot): void {
  api.registerTool((context) => slot.running?.tools(context) ?? [], { names: [...TOOL_NAMES, ...STEP_TOOL_NAMES] });
  api.on(
    "before_tool_call",
    async (event, { sessionKey }) => {
      if (!isOurSession(sessionKey)) return undefined;
      const blockReason = slot.running ? await slot.running.objectionTo(sessionKey, event) : "Cuegate has stopped.";
      return blockReason === undefined ? undefined : { block: true, blockReason };
    },
    { timeoutMs: PERMISSION_TIMEOUT_MS },
  );
  // This is how the command line knows not to let a step decide a gate.
  api.on("resolve_exec_env", ({ sessionKey }) =>
    isOurSession(sessionKey) ? { CUEGATE_RUN: slot.running?.runOf(sessionKey) ?? "a past run" } : undefined,
  );
}
