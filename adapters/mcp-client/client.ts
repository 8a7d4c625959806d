import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { CallToolResultSchema, ListToolsResultSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Config, McpServerConfig } from "../../src/config/config.js";
import type { JsonObject } from "../../src/definition/plan.js";
import { proxyErrorIn } from "../../src/network/proxies.js";
import { messageOf } from "../../src/system/log.js";
import { packageVersion } from "../../src/system/package-root.js";
import { shorten } from "../../src/system/shorten.js";
import { startProgram } from "../agents/program.js";
import { withDeadline } from "../agents/unless-aborted.js";
import { httpTransport, isOlderServer, statusOf, stdioTransport } from "./transports.js";

const CONNECT_SECONDS = 60;
/** The longest that a timer takes. The caller's signal is the limit on a call. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

export interface McpTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
}

export interface McpResult {
  text: string;
  /** The tool's structured content, if it gave any. */
  data?: JsonObject;
  /** The tool itself says that it failed, and `text` says why. */
  isError: boolean;
}

export interface McpConnection {
  tools: McpTool[];
  /** Rejects when the server is lost or refuses the call. */
  callTool(name: string, input: JsonObject): Promise<McpResult>;
  /** Also ends a local server's process. It never rejects. */
  close(): Promise<void>;
}

export interface McpOptions {
  config: Pick<Config, "env" | "childEnv">;
  /** Where a local server runs. */
  cwd: string;
  /** More variables for a local server. */
  env?: Record<string, string>;
  /** Stops the connecting, and every later call. */
  signal: AbortSignal;
}

/** Connects to an entry of `mcpServers` and lists its tools. It rejects with the server's name, the cause and the fix. */
export async function connectMcpServer(
  name: string,
  server: McpServerConfig,
  { config, cwd, env, signal }: McpOptions,
): Promise<McpConnection> {
  const setting = `mcpServers.${name}`;
  const closers: (() => Promise<void>)[] = [];
  const close = async (): Promise<void> => void (await Promise.allSettled(closers.splice(0).map((one) => one())));

  async function open(transport: Transport): Promise<Client> {
    const client = new Client({ name: "cuegate", version: packageVersion });
    closers.push(() => client.close());
    await client.connect(transport);
    return client;
  }

  async function connect(): Promise<Client> {
    if ("url" in server) {
      return open(httpTransport(server, config.env)).catch((error) => {
        if (server.type === "sse" || !isOlderServer(error)) throw error;
        return open(httpTransport({ ...server, type: "sse" }, config.env)).catch(() => Promise.reject(error));
      });
    }
    const program = startProgram([server.command, ...server.args], {
      cwd,
      env: { ...config.childEnv, ...server.env, ...env },
      setting: `${setting}.command`,
    });
    closers.push(program.stop);
    return open(stdioTransport(program)).catch(async () => {
      await program.stop();
      const { startFault, summary } = await program.ended;
      throw startFault ?? new Error(summary);
    });
  }

  try {
    return await withDeadline(CONNECT_SECONDS, signal, async () => {
      const client = await connect();
      const callTool: McpConnection["callTool"] = (tool, input) => call(client, tool, input, signal);
      return { tools: await listTools(client), callTool, close };
    });
  } catch (error) {
    await close();
    signal.throwIfAborted();
    const why = "url" in server ? explain(error, setting) : messageOf(error);
    throw new Error(`the MCP server "${name}" could not be used: ${why}`);
  }
}

/** The client's own `listTools` and `callTool` would fail a whole server over one tool's faulty output schema. */
async function listTools(client: Client): Promise<McpTool[]> {
  const tools: McpTool[] = [];
  if (!client.getServerCapabilities()?.tools) return tools;
  let cursor: string | undefined;
  do {
    const page = await client.request({ method: "tools/list", params: { cursor } }, ListToolsResultSchema);
    for (const { name, description = "", inputSchema } of page.tools) {
      tools.push({ name, description, inputSchema: inputSchema as JsonObject });
    }
    cursor = page.nextCursor;
  } while (cursor);
  return tools;
}

async function call(client: Client, name: string, input: JsonObject, stop: AbortSignal): Promise<McpResult> {
  const { content, structuredContent, isError } = await client.request(
    { method: "tools/call", params: { name, arguments: input } },
    CallToolResultSchema,
    // The client never removes its listener, so each call has a signal of its own.
    { signal: AbortSignal.any([stop]), timeout: NO_TIMEOUT_MS },
  );
  const texts = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource") return "text" in part.resource ? part.resource.text : part.resource.uri;
    return part.type === "resource_link" ? part.uri : `[${part.type}]`;
  });
  const data = structuredContent as JsonObject | undefined;
  return { text: texts.join("\n") || (data ? JSON.stringify(data) : ""), data, isError: isError === true };
}

function explain(error: unknown, setting: string): string {
  const proxyError = proxyErrorIn(error);
  if (proxyError) return proxyError.message;
  const status = statusOf(error);
  if (status === 401 || status === 403) return `it answered ${status}. Check ${setting}.headers in cuegate.yaml.`;
  const said = shorten(messageOf(error).replace(/\s+/g, " "), 300).replace(/\.$/, "");
  return `${status ? `it answered ${status} (${said})` : said}. Check that it is running, and ${setting}.url in cuegate.yaml.`;
}
