import { entryOf, isAbility, namesOfServerTool, namesServer, type ToolLists } from "../../src/agent/tool-lists.js";
import { judgeServerTool } from "../../src/agent/tool-policy.js";
import type { McpServerConfig } from "../../src/config/config.js";

/** Public subagent files list these beside the usual tools. They are Claude Code's own, so no server is searched. */
const CLAUDE_CODE_TOOLS =
  /^(agent|task\w*|todo(read|write)|skill|slashcommand|websearch|notebook(read|edit)|bashoutput|kill(bash|shell)|askuserquestion|(enter|exit)(planmode|worktree)|(list|read)mcpresources?tool|lsp|toolsearch|sendmessage)$/;

export const isClaudeCodeTool = (tool: string): boolean =>
  /^[A-Z]/.test(tool) && CLAUDE_CODE_TOOLS.test(entryOf(tool).name);

export interface ServerChoice {
  /** Servers that the role names. */
  whole: string[];
  /** Listed tools that are neither ours nor a server, and may be one of a server's. */
  otherTools: string[];
  /** The servers to connect to: those, and any other that may have a listed tool. */
  wanted: [string, McpServerConfig][];
  unknownServers: string[];
  /** Whether the agent is offered this tool of a server. */
  offers(server: string, tool: string): boolean;
}

export function chooseServers(lists: ToolLists, configured: Record<string, McpServerConfig>): ServerChoice {
  const { tools = [], mcpServers = [], disallowedTools = [] } = lists;
  const names = Object.keys(configured);
  const isIn = (list: string[], server: string): boolean => list.some((written) => namesServer(written, server));
  const allowed = names.filter((server) => !isIn(disallowedTools, server));
  const whole = allowed.filter((server) => isIn([...tools, ...mcpServers], server));
  const single = tools.filter((tool) => !isAbility(tool) && !names.some((server) => namesServer(tool, server)));
  const isOf = (tool: string, server: string): boolean =>
    tool.startsWith(`mcp__${server}__`) || tool.startsWith(namesOfServerTool(server, "")[0]);
  /** A tool that is listed without its server may be on any. */
  const isBare = (tool: string): boolean =>
    !tool.startsWith("mcp__") && !isClaudeCodeTool(tool) && !names.some((server) => isOf(tool, server));
  const isWanted = (server: string): boolean =>
    whole.includes(server) || single.some((tool) => isBare(tool) || isOf(tool, server));
  return {
    whole,
    otherTools: single.filter((tool) => !tool.includes("*")),
    wanted: Object.entries(configured).filter(([server]) => allowed.includes(server) && isWanted(server)),
    unknownServers: mcpServers.filter((server) => !names.includes(server)),
    offers: (server, tool) => judgeServerTool(lists, server, tool).decision === "allow",
  };
}
