import { jsonSchema, type ToolSet, tool } from "ai";
import type { Briefing } from "../../../src/agent/agent-port.js";
import type { JsonObject } from "../../../src/definition/plan.js";
import { withoutSecrets } from "../../../src/system/redact.js";
import { knowledgeTools, type OwnTool, skillTools } from "../own-tools.js";
import type { AgentSetting } from "../setting.js";
import { abilitiesOf, chooseServers } from "../tool-names.js";
import { readTools, writeTools } from "./file-tools.js";
import { shellTool } from "./shell-tool.js";

export interface Toolbox {
  tools: ToolSet;
  lacks: { tools: string[]; mcpServers: string[] };
  close(): Promise<void>;
}

/** The tools that the role may have. File tools come unasked; a role that names `read` and not `write` only reads. */
export async function openToolbox(briefing: Briefing, { config, knowledge }: AgentSetting): Promise<Toolbox> {
  const { mcpServers, secrets } = config();
  const abilities = abilitiesOf(briefing.tools ?? []);
  const choice = chooseServers(briefing, mcpServers);
  const { wanted, otherTools, unknownServers } = choice;
  const servers =
    wanted.length > 0 ? await (await import("./mcp-tools.js")).connectServers(choice, briefing, config()) : undefined;
  const own = async (): Promise<OwnTool[]> => [
    ...readTools(briefing),
    ...(abilities.has("write") || !abilities.has("read") ? writeTools(briefing) : []),
    ...(abilities.has("bash") ? [shellTool(briefing, config())] : []),
    ...(abilities.has("fetch")
      ? [(await import("./fetch-tool.js")).fetchTool(briefing.signal, { env: config().env })]
      : []),
    ...(abilities.has("knowledge") ? knowledgeTools(knowledge) : []),
    ...skillTools(briefing.skills),
  ];
  const tools = [...(servers?.tools ?? []), ...(briefing.tools?.length === 0 ? [] : await own())];
  return {
    tools: asToolSet(
      tools.map((one) => ({ ...one, run: async (input) => withoutSecrets(await one.run(input), secrets) })),
    ),
    lacks: {
      tools: otherTools.filter((name) => !servers?.found.has(name)),
      mcpServers: unknownServers,
    },
    close: async () => servers?.close(),
  };
}

export function asToolSet(tools: OwnTool[]): ToolSet {
  return Object.fromEntries(
    tools.map(({ name, description, schema, run }) => [
      name,
      // Strict mode would reject any schema with an optional field.
      tool({
        description,
        inputSchema: jsonSchema<JsonObject>(schema),
        strict: false,
        execute: async (input) => run(input),
      }),
    ]),
  );
}
