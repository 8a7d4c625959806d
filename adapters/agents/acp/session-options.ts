import type { AgentCapabilities, McpServer, NewSessionResponse, SessionConfigOption } from "@agentclientprotocol/sdk";
import type { McpServerConfig } from "../../../src/config/config.js";
import type { AgentProcess } from "./agent-process.js";

/** The modes in which agents ask before they act: Codex's, then that of Claude Code, Gemini CLI and Hermes. */
const ASKING_MODES = ["read-only", "default"];
/** Set for every agent, as which product it is becomes known only once it runs. An agent's own `env` wins. */
export const AGENT_ENV = {
  // opencode has no such mode, and reads its permissions from here. `*_*` is how it names an MCP server's tools.
  OPENCODE_PERMISSION: JSON.stringify({ edit: "ask", bash: "ask", webfetch: "ask", websearch: "ask", "*_*": "ask" }),
  // Claude Code would leave `submit_result` and `load_skill` out of its tool list until the model searched for them.
  ENABLE_TOOL_SEARCH: "false",
};

/** Claude Code would take `@path` in a prompt as an order to attach that file, and uses many tools, without asking. */
export function claudeOptions(disallowedTools: string[] | undefined): Record<string, unknown> {
  return { claudeCode: { options: { verbatimPrompts: true, ...(disallowedTools && { disallowedTools }) } } };
}

/** `hasFreeHand` is set when any command and any edit of the workspace would be allowed. */
export async function chooseMode(
  process: AgentProcess,
  { sessionId, modes }: NewSessionResponse,
  hasFreeHand: boolean,
): Promise<void> {
  // Codex's sandbox for the workspace allows just that, and an approved command would run outside it.
  const wanted = hasFreeHand ? ["workspace-write", ...ASKING_MODES] : ASKING_MODES;
  const modeId = wanted.find((mode) => modes?.availableModes.some(({ id }) => id === mode));
  if (modeId === undefined || modeId === modes?.currentModeId) return;
  await process.call(process.connection.agent.request("session/set_mode", { sessionId, modeId }));
}

/** False when the agent does not offer the model. */
export async function chooseModel(
  process: AgentProcess,
  { sessionId, configOptions }: NewSessionResponse,
  model: string,
): Promise<boolean> {
  const option = configOptions?.find(({ category }) => category === "model");
  const wanted = [model, model.replace(/^[^/]+\//, "")].map((name) => name.toLowerCase());
  const choice =
    option &&
    choicesOf(option).find(
      ({ value, name }) => wanted.includes(value.toLowerCase()) || wanted.includes(name.toLowerCase()),
    );
  if (!option || !choice) return false;
  await process.call(
    process.connection.agent.request("session/set_config_option", {
      sessionId,
      configId: option.id,
      value: choice.value,
    }),
  );
  return true;
}

/** Undefined for a server that the agent could not reach. */
export function describeServer(
  name: string,
  server: McpServerConfig,
  capabilities: AgentCapabilities,
): McpServer | undefined {
  const pairs = (table: Record<string, string>): { name: string; value: string }[] =>
    Object.entries(table).map(([name, value]) => ({ name, value }));
  if ("command" in server) return { name, command: server.command, args: server.args, env: pairs(server.env) };
  const { type = "http" } = server;
  return capabilities.mcpCapabilities?.[type]
    ? { type, name, url: server.url, headers: pairs(server.headers) }
    : undefined;
}

function choicesOf(option: SessionConfigOption): { value: string; name: string }[] {
  return option.type === "select" ? option.options.flatMap((one) => ("options" in one ? one.options : [one])) : [];
}
