import type { Briefing } from "../../src/agent/agent-port.js";
import type { McpServerConfig } from "../../src/config/config.js";

export type Ability = "read" | "write" | "bash" | "fetch" | "knowledge";

/** Roles are written for many agents, so the usual names for a tool all count. */
const NAMES: Record<Ability, string[]> = {
  read: ["read", "readfile", "list", "listfiles", "ls", "glob", "grep", "searchfiles", "files"],
  write: ["write", "writefile", "edit", "editfile", "multiedit", "files"],
  bash: ["bash", "shell"],
  fetch: ["fetch", "webfetch"],
  knowledge: ["knowledge", "searchknowledge", "searchcollection"],
};

export function abilitiesOf(tools: string[]): Set<Ability> {
  const names = tools.map((tool) => tool.toLowerCase().replace(/[_-]/g, ""));
  return new Set(
    (Object.keys(NAMES) as Ability[]).filter((ability) => names.some((name) => NAMES[ability].includes(name))),
  );
}

export interface ServerChoice {
  /** Servers whose every tool is offered. */
  whole: string[];
  /** Listed tools that are neither ours nor a server, and may be one of a server's. */
  otherTools: string[];
  /** The servers to connect to: those, and the rest too if one of them may have a listed tool. */
  wanted: [string, McpServerConfig][];
  unknownServers: string[];
}

/** A role that lists nothing gets every configured MCP server; one that lists anything gets those that it names. */
export function chooseServers(
  { tools, mcpServers }: Briefing,
  configured: Record<string, McpServerConfig>,
): ServerChoice {
  const names = Object.keys(configured);
  const listed = [...(tools ?? []), ...(mcpServers ?? [])];
  const whole = tools || mcpServers ? names.filter((name) => listed.includes(name)) : names;
  const otherTools = (tools ?? []).filter((tool) => abilitiesOf([tool]).size === 0 && !names.includes(tool));
  return {
    whole,
    otherTools,
    wanted: Object.entries(configured).filter(([name]) => whole.includes(name) || otherTools.length > 0),
    unknownServers: (mcpServers ?? []).filter((name) => !names.includes(name)),
  };
}

/** The name under which the built-in agent offers a server's tool, then the others that a role may list it by. */
export function namesOfServerTool(server: string, tool: string): [string, ...string[]] {
  return [`${server}_${tool}`.replace(/[^\w-]/g, "_").slice(0, 64), tool, `mcp__${server}__${tool}`];
}
