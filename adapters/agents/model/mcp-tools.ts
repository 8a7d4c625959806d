import type { Briefing } from "../../../src/agent/agent-port.js";
import { bansServerTool, isAbility, namesInBans, namesOfServerTool, plainName } from "../../../src/agent/tool-lists.js";
import type { Config } from "../../../src/config/config.js";
import { slipsBetween } from "../../../src/definition/suggest.js";
import { FinalFault } from "../../../src/steps/agent/agent-fault.js";
import { messageOf } from "../../../src/system/log.js";
import { connectMcpServer, type McpConnection, type McpTool } from "../../mcp-client/client.js";
import { clip, type OwnTool } from "../own-tools.js";
import { isClaudeCodeTool, type ServerChoice } from "../tool-names.js";

export interface Servers {
  tools: OwnTool[];
  /** The role's tools that a server turned out to have. */
  found: Set<string>;
  close(): Promise<void>;
}

/**
 * Each conversation gets its own connections, and its own process of a local server, so that they share no state.
 * It rejects when the role needs a server that cannot be used: the model would make up what its tools were to find.
 */
export async function connectServers(
  { whole, wanted, otherTools, offers }: ServerChoice,
  briefing: Briefing,
  config: Config,
): Promise<Servers> {
  const options = { config, cwd: briefing.workspace, env: { CUEGATE_RUN: briefing.run }, signal: briefing.signal };
  const tries = await Promise.all(
    wanted.map(([name, server]) =>
      connectMcpServer(name, server, options).then(
        (connection) => ({ name, connection, error: undefined }),
        (error: unknown) => ({ name, connection: undefined, error }),
      ),
    ),
  );
  const servers: Servers = {
    tools: [],
    found: new Set(),
    close: async () => void (await Promise.all(tries.map(({ connection }) => connection?.close()))),
  };
  for (const { name, connection } of tries) {
    if (!connection) continue;
    for (const tool of connection.tools) {
      const names = namesOfServerTool(name, tool.name);
      const listed = otherTools.filter((one) => names.includes(one));
      for (const one of listed) servers.found.add(one);
      if (offers(name, tool.name)) servers.tools.push(asOwnTool(names[0], tool, connection));
    }
  }

  const all = tries.flatMap(
    ({ name, connection }) => connection?.tools.map((tool): ServerTool => [name, tool.name]) ?? [],
  );
  const misspelt = misspeltBan(briefing.disallowedTools ?? [], all, offers);
  if (misspelt) {
    await servers.close();
    throw new FinalFault(misspelt);
  }

  const missing = otherTools.filter((tool) => !servers.found.has(tool));
  for (const { name, connection, error } of tries) {
    if (connection) continue;
    const [ownPrefix, , hostPrefix = ownPrefix] = namesOfServerTool(name, "");
    if (whole.includes(name) || missing.some((tool) => tool.startsWith(ownPrefix) || tool.startsWith(hostPrefix))) {
      await servers.close();
      throw error;
    }
    // It was tried only because it might have a tool that the role lists by its bare name.
    if (missing.length > 0) briefing.warn(`The agent went without ${missing.join(", ")}; ${messageOf(error)}`);
  }
  return servers;
}

type ServerTool = [server: string, tool: string];

/** Only now are the tools' names known. A ban that misses by a slip would hand the agent what it was to be kept from. */
function misspeltBan(bans: string[], all: ServerTool[], offers: ServerChoice["offers"]): string | undefined {
  for (const ban of bans) {
    if (isAbility(ban) || isClaudeCodeTool(ban) || all.some((tool) => bansServerTool(ban, ...tool))) continue;
    const [meant] = all.filter((tool) => offers(...tool)).flatMap((tool) => nameMeantByBan(ban, ...tool) ?? []);
    if (meant) return `"${ban}" in disallowedTools forbids no tool; did you mean "${meant}"?`;
  }
  return undefined;
}

/** The tool's name that a ban is a slip for, if any. */
function nameMeantByBan(ban: string, server: string, tool: string): string | undefined {
  const typed = plainName(ban);
  // `set_label` is another tool than `get_label`.
  const reader = typed.replace("set", "get");
  return namesInBans(server, tool).find((name) => {
    const real = plainName(name);
    return real === typed || (real !== reader && slipsBetween(typed, real) === 1);
  });
}

function asOwnTool(name: string, tool: McpTool, connection: McpConnection): OwnTool {
  return {
    name,
    description: tool.description,
    schema: { properties: {}, ...tool.inputSchema },
    async run(input) {
      const { text, isError } = await connection.callTool(tool.name, input);
      if (isError) throw new Error(clip(text));
      return clip(text);
    },
  };
}
