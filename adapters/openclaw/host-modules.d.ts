// The gateway supplies these when it loads the plugin.
declare module "openclaw/plugin-sdk/*" {
  type Sdk = import("./host-port.js").HostSdk;
  export const sendDurableMessageBatch: Sdk["sendDurableMessageBatch"];
  export const resolveCommandAuthorization: Sdk["resolveCommandAuthorization"];
  export const hasControlCommand: Sdk["hasControlCommand"];
  export const listSkillCommandsForAgents: Sdk["listSkillCommandsForAgents"];
  export const listProviderPluginCommandSpecs: Sdk["listProviderPluginCommandSpecs"];
  export function callGatewayFromCli(method: string, flags: object, params: object, extra: object): Promise<unknown>;
  export const listAgentIds: Sdk["listAgentIds"];
}
