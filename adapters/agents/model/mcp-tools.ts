import { createInterface } from "node:readline";
import { createMCPClient, type MCPClient, type MCPTransport } from "@ai-sdk/mcp";
import type { Briefing } from "../../../src/agent/agent-port.js";
import type { Config, McpServerConfig } from "../../../src/config/config.js";
import type { Json, JsonObject } from "../../../src/definition/plan.js";
import { asText, dig } from "../../../src/definition/render.js";
import { messageOf } from "../../../src/system/log.js";
import { clip, type OwnTool } from "../own-tools.js";
import { type Program, startProgram } from "../program.js";
import { namesOfServerTool, type ServerChoice } from "../tool-names.js";
import { unlessAborted, withDeadline } from "../unless-aborted.js";

const CONNECT_SECONDS = 60;

export interface Servers {
  tools: OwnTool[];
  /** The role's tools that a server turned out to have. */
  found: Set<string>;
  unreachable: string[];
  close(): Promise<void>;
}

/** Each conversation gets its own connections, and its own process of a local server, so that they share no state. */
export async function connectServers(
  { whole, wanted, otherTools }: ServerChoice,
  briefing: Briefing,
  config: Config,
): Promise<Servers> {
  const closers: (() => Promise<void>)[] = [];
  const servers: Servers = {
    tools: [],
    found: new Set(),
    unreachable: [],
    close: async () => void (await Promise.allSettled(closers.map((close) => close()))),
  };

  async function connect(name: string, server: McpServerConfig): Promise<OwnTool[]> {
    let transport: Parameters<typeof createMCPClient>[0]["transport"];
    let program: Program | undefined;
    if ("url" in server) transport = { type: "http", url: server.url, headers: server.headers };
    else {
      const env = { ...config.childEnv, ...server.env, CUEGATE_RUN: briefing.run };
      program = startProgram([server.command, ...server.args], {
        cwd: briefing.workspace,
        env,
        setting: `mcpServers.${name}.command`,
      });
      closers.push(program.stop);
      transport = stdioTransport(program);
    }
    const client = await createMCPClient({ transport, name: "cuegate" }).catch(async (error) => {
      await program?.stop();
      const ending = await program?.ended;
      throw ending ? (ending.startFault ?? new Error(ending.summary)) : error;
    });
    closers.push(() => client.close());
    return Object.entries(await client.tools()).flatMap(([bare, tool]) => {
      const names = namesOfServerTool(name, bare);
      const listed = otherTools.filter((one) => names.includes(one));
      for (const one of listed) servers.found.add(one);
      return listed.length > 0 || whole.includes(name) ? [asOwnTool(names[0], tool, briefing.signal)] : [];
    });
  }

  const lists = wanted.map(([name, server]) =>
    withDeadline(CONNECT_SECONDS, briefing.signal, () => connect(name, server)).catch((error) => {
      briefing.note(`The MCP server "${name}" could not be used: ${messageOf(error)}`);
      if (whole.includes(name)) servers.unreachable.push(name);
      return [];
    }),
  );
  servers.tools = (await Promise.all(lists)).flat();
  return servers;
}

function asOwnTool(name: string, tool: Awaited<ReturnType<MCPClient["tools"]>>[string], signal: AbortSignal): OwnTool {
  return {
    name,
    description: tool.description ?? "",
    schema: (tool.inputSchema as unknown as { jsonSchema: JsonObject }).jsonSchema,
    async run(input) {
      const call = Promise.resolve(tool.execute(input, { toolCallId: name, messages: [], abortSignal: signal }));
      const result = (await unlessAborted(call, signal)) as Json;
      const content = dig(result, ["content"]);
      const parts = Array.isArray(content) ? content : [];
      const texts = parts.map((part) =>
        asText(
          dig(part, ["text"]) ?? dig(part, ["resource", "text"]) ?? dig(part, ["uri"]) ?? `[${dig(part, ["type"])}]`,
        ),
      );
      const text = clip(texts.join("\n") || asText(dig(result, ["structuredContent"])));
      if (dig(result, ["isError"]) === true) throw new Error(text);
      return text;
    },
  };
}

/** The library's own transport would start a process that outlives ours when ours is killed. */
function stdioTransport(program: Program): MCPTransport {
  const transport: MCPTransport = {
    async start() {
      createInterface({ input: program.stdout }).on("line", (line) => {
        try {
          transport.onmessage?.(JSON.parse(line));
        } catch (error) {
          transport.onerror?.(error as Error);
        }
      });
      program.ended.then(() => transport.onclose?.());
    },
    send: async (message) => void program.stdin.write(`${JSON.stringify(message)}\n`),
    close: program.stop,
  };
  return transport;
}
