import type { Briefing } from "../../../src/agent/agent-port.js";
import type { Json } from "../../../src/definition/plan.js";
import { knowledgeTools, type OwnTool, skillTools, submitTool } from "../own-tools.js";
import type { AgentSetting } from "../setting.js";
import { abilitiesOf, chooseServers, type ServerChoice } from "../tool-names.js";

export const OWN_SERVER = "cuegate";

/** What a session is to be offered over MCP: the configured servers that its role may use, and our own tools. */
export class SessionTools {
  readonly choice: ServerChoice;
  readonly own: OwnTool[];
  readonly serverNames: string[];
  /** What `submit_result` was last given. */
  report?: Json;

  constructor(briefing: Briefing, { config, knowledge }: AgentSetting) {
    const { schema, skills, tools = [] } = briefing;
    this.choice = chooseServers(briefing, config().mcpServers);
    this.own = [
      ...(schema ? [submitTool(schema, (report) => (this.report = report))] : []),
      ...skillTools(skills),
      ...(abilitiesOf(tools).has("knowledge") ? knowledgeTools(knowledge) : []),
    ];
    this.serverNames = [...this.choice.wanted.map(([name]) => name), ...(this.own.length > 0 ? [OWN_SERVER] : [])];
  }
}
