import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from "@modelcontextprotocol/sdk/types.js";
import type { Agent } from "../../src/agent/agent-port.js";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import type { InterfaceServices } from "../../src/operations/operations-port.js";
import { messageOf } from "../../src/system/log.js";
import { packageVersion } from "../../src/system/package-root.js";
import { TOOLS } from "../../src/tools/index.js";
import type { ToolCaller } from "../../src/tools/tool.js";
import { Follower } from "./follower.js";
import { GateForms } from "./gate-forms.js";
import { removeAbandonedPages } from "./gate-page.js";
import { ownAgentAdvice, samplingAgent } from "./host-model.js";
import { type Call, Progress } from "./progress.js";

const INSTRUCTIONS = `Cuegate runs saved workflows of agent steps, scripts and approval gates. Find one with cuegate_list, start it \
with cuegate_run and follow it with cuegate_status. To write one, read cuegate_guide and check the text with cuegate_validate. \
A gate is a person's to decide, so never run cuegate approve, revise or reject yourself.`;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

const NO_AGENT = 'No agent called "default"';

/**
 * Serves MCP on stdio, until the host hangs up or the process is told to stop. `agents` is what the services were
 * opened with. The host's model is added to it, if the host lends that and the home has no agent.
 */
export async function serveMcp(services: InterfaceServices, agents: Record<string, Agent>): Promise<void> {
  const version = packageVersion;
  const server = new Server(
    { name: "cuegate", title: "Cuegate", version },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  const forms = new GateForms(services, server);
  // Whoever can start this process can also use the command line.
  const model = { services, operations: services.operations.as({ ...THE_OPERATOR, isAutomated: true }) };
  const follower = new Follower(model);
  // An agent that a step started could otherwise start its own workflow again, without end.
  const tools = process.env.CUEGATE_RUN ? TOOLS.filter(({ isReadOnly }) => isReadOnly) : TOOLS;

  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: tools.map(({ name, title, description, isReadOnly, parameters }) => ({
      name,
      title,
      description,
      inputSchema: { ...parameters(), type: "object" as const },
      annotations: { readOnlyHint: isReadOnly, openWorldHint: !isReadOnly },
    })),
  }));

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, call) => {
    const tool = tools.find(({ name }) => name === params.name);
    if (!tool)
      throw new McpError(
        ErrorCode.InvalidParams,
        `There is no tool called "${params.name}". The tools are ${tools.map(({ name }) => name).join(", ")}.`,
      );
    const borrows = server.getClientCapabilities()?.sampling && Object.keys(services.config.agents).length === 0;
    if (borrows) agents.default ??= samplingAgent(server);
    else delete agents.default;
    const progress = new Progress(model.operations, call);
    const { text, data, isError } = await tool.call(callerOf(model, forms, follower, call, progress), params.arguments);
    progress.stop();
    const advice = isError && text.includes(NO_AGENT) && ownAgentAdvice(server);
    return { content: [{ type: "text", text: advice ? `${text} ${advice}` : text }], structuredContent: data, isError };
  });

  server.onerror = (error) =>
    services.log.warn({}, `MCP: ${services.operations.withoutSecrets(messageOf(error)).slice(0, 500)}`);
  const closed = new Promise<void>((resolve) => {
    server.onclose = resolve;
    process.stdin.once("close", resolve).once("end", resolve);
    for (const signal of SIGNALS) process.once(signal, () => resolve());
  });
  await removeAbandonedPages(services.config.home).catch((error) => services.log.warn({}, messageOf(error)));
  await server.connect(new StdioServerTransport());
  await closed;
  await server.close();
  await forms.settled();
  process.stdin.destroy();
}

function callerOf(
  model: Pick<ToolCaller, "services" | "operations">,
  forms: GateForms,
  follower: Follower,
  call: Call,
  progress: Progress,
): ToolCaller {
  return {
    ...model,
    start: { trigger: { source: "mcp" }, cwd: process.cwd() },
    async follow(id, { waitMs, ask = false }) {
      progress.watch(id);
      let run = await follower.follow(id, waitMs, call.signal);
      let again = ask;
      while (await forms.present(run, again, call.signal)) {
        again = false;
        run = await follower.follow(id, waitMs, call.signal);
      }
      return run;
    },
    gateAdvice({ id, gates }) {
      if (gates.every(({ needsOverride }) => needsOverride)) return "It is for its approvers, who decide in chat.";
      const command = gates.every(({ asks }) => asks)
        ? `"cuegate answer ${id}"`
        : `"cuegate approve ${id}" (or revise, or reject)`;
      const elsewhere = `decide in chat if they use the bot, or run ${command} in a terminal of their own`;
      return forms.isAvailable
        ? `When they want to decide, call cuegate_status with ask: true, and they get a form. They can also ${elsewhere}.`
        : `Tell them that they can ${elsewhere}.`;
    },
  };
}
