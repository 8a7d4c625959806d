import type { ToolServer, ToolServers } from "../../src/capabilities/tool-server-port.js";
import type { Config } from "../../src/config/config.js";

/** The config's MCP servers, and a host's own tools, which take the place of any with the same name. */
export function createToolServers(config: () => Config, hosts: Record<string, ToolServer> = {}): ToolServers {
  return () => {
    const configured = Object.entries(config().mcpServers).map(([name, server]): [string, ToolServer] => [
      name,
      {
        async connect({ run, signal }) {
          const { connectMcpServer } = await import("./client.js");
          return connectMcpServer(name, server, { config: config(), cwd: run.workspace, signal });
        },
      },
    ]);
    return new Map([...configured, ...Object.entries(hosts)]);
  };
}
