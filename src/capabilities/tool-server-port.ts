import type { Run } from "../core/state.js";
import type { JsonObject } from "../definition/plan.js";

/** What `call_tool` reaches under one name: a configured MCP server, or a host's own tools. */
export interface ToolServer {
  /** For one call. The signal stops the connecting and the call. */
  connect(context: { run: Readonly<Run>; signal: AbortSignal }): Promise<ToolConnection>;
}

export interface ToolConnection {
  /** Left out by a server that does not list them. It then has to refuse an unknown name itself. */
  tools?: { name: string; inputSchema?: JsonObject }[];
  /** `isError` is the tool's own word that it failed, and `text` then says why. */
  callTool(name: string, input: JsonObject): Promise<{ text: string; data?: JsonObject; isError?: boolean }>;
  close?(): Promise<void>;
}

/** By name, as they are now. */
export type ToolServers = () => Map<string, ToolServer>;
