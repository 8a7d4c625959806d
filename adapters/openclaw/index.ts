import type { HostSdk } from "./host-port.js";
import { createPlugin } from "./plugin.js";

async function loadSdk(): Promise<HostSdk> {
  const { sendDurableMessageBatch } = await import("openclaw/plugin-sdk/channel-outbound");
  const commands = await import("openclaw/plugin-sdk/command-auth-native");
  const { listAgentIds } = await import("openclaw/plugin-sdk/agent-scope-runtime");
  return {
    sendDurableMessageBatch,
    listAgentIds,
    resolveCommandAuthorization: commands.resolveCommandAuthorization,
    hasControlCommand: commands.hasControlCommand,
    listSkillCommandsForAgents: commands.listSkillCommandsForAgents,
    listProviderPluginCommandSpecs: commands.listProviderPluginCommandSpecs,
    async callGateway(method, params, options) {
      const { callGatewayFromCli } = await import("openclaw/plugin-sdk/gateway-runtime");
      // The step has a timeout of its own.
      return callGatewayFromCli(method, { json: true, timeout: null }, params, options);
    },
  };
}

export { createPlugin };
export default createPlugin(loadSdk);
