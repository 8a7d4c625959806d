// The gateway supplies these when it loads the plugin.
declare module "openclaw/plugin-sdk/*" {
  type Sdk = import("./host-port.js").HostSdk;
  export const sendDurableMessageBatch: Sdk["sendDurableMessageBatch"];
  export const resolveCommandAuthorization: Sdk["resolveCommandAuthorization"];
  export const hasControlCommand: Sdk["hasControlCommand"];
  export const listAgentIds: Sdk["listAgentIds"];
}
