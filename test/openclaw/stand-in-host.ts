import { readFileSync } from "node:fs";
import { basename } from "node:path";

/**
 * What a plugin sees of OpenClaw, for the cases that the real gateway in the system suite cannot be put in.
 * `load` registers one more copy of a plugin, as the gateway does.
 */
export function standInHost(config = {}) {
  const host = {
    config,
    /** What was sent, with each file read at that moment. */
    sent: [],
    /** The outcomes of the next sends. */
    outcomes: [],
    logged: [],
    subagent: {},
    version: "2026.9.6",
    flows: {
      createManaged: async () => ({ flowId: "flow", revision: 0, status: "running" }),
      get: async () => undefined,
      setWaiting: async () => ({ applied: true }),
    },
    sdk: {
      async sendDurableMessageBatch({ cfg, payloads: [payload], ...route }) {
        if (host.outcomes.length > 0) return host.outcomes.shift();
        const file = payload.mediaUrl && {
          name: basename(payload.mediaUrl),
          text: readFileSync(payload.mediaUrl, "utf8"),
        };
        const id = String(
          host.sent.push({ ...route, ...payload, file, buttons: payload.presentation?.blocks[0].buttons }),
        );
        return { status: "sent", results: [{ messageId: id }] };
      },
      resolveCommandAuthorization: ({ commandAuthorized }) => ({ isAuthorizedSender: commandAuthorized }),
      hasControlCommand: (text) => text.startsWith("/status"),
      listSkillCommandsForAgents: () => [{ name: "weather" }],
      listProviderPluginCommandSpecs: () => [{ name: "pair" }],
      listAgentIds: () => ["main"],
    },
    load(plugin, pluginConfig) {
      const copy = { hooks: {}, presses: {}, commands: [] };
      const log = (line) => host.logged.push(line);
      plugin.register({
        config,
        pluginConfig,
        logger: { info: log, warn: log, error: log },
        runtime: {
          get version() {
            return host.version;
          },
          config: { current: () => config },
          state: { resolveStateDir: () => pluginConfig.home },
          subagent: host.subagent,
          events: { onAgentEvent: () => () => {} },
          tasks: { async: { managedFlows: { bindSession: () => host.flows } } },
        },
        registerCli() {},
        registerService: (service) => (copy.service = service),
        registerCommand: ({ name, handler }) => Object.assign(copy, { command: handler }).commands.push(name),
        registerInteractiveHandler: ({ channel, handler }) => (copy.presses[channel] = handler),
        registerTool: (tools, { names }) => Object.assign(copy, { tools, toolNames: names }),
        on: (name, handler) => (copy.hooks[name] = handler),
      });
      return copy;
    },
  };
  return host;
}
