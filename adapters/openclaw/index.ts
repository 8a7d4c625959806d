import type { HostSdk } from "./host-port.js";
import { createPlugin } from "./plugin.js";

async function loadSdk(): Promise<HostSdk> {
  const { sendDurableMessageBatch } = await import("openclaw/plugin-sdk/channel-outbound");
  const { resolveCommandAuthorization, hasControlCommand } = await import("openclaw/plugin-sdk/command-auth-native");
  const { listAgentIds } = await import("openclaw/plugin-sdk/agent-scope-runtime");
  return { sendDurableMessageBatch, resolveCommandAuthorization, hasControlCommand, listAgentIds };
}

export { createPlugin };
export default createPlugin(loadSdk);
