import type { Briefing } from "../../../src/agent/agent-port.js";
import { hasAbility, isAbility, matches, OWN_SERVER } from "../../../src/agent/tool-lists.js";
import type { Json } from "../../../src/definition/plan.js";
import { askTools } from "../ask-tool.js";
import { knowledgeTools, type OwnTool, submitTool } from "../own-tools.js";
import type { AgentSetting } from "../setting.js";
import { skillTools } from "../skill-tool.js";
import { chooseServers, isClaudeCodeTool, type ServerChoice } from "../tool-names.js";
import { LateAnswers } from "./late-answers.js";

/** What a session is to be offered over MCP: the configured servers that its role may use, and our own tools. */
export class SessionTools {
  readonly choice: ServerChoice;
  readonly own: OwnTool[];
  readonly lateAnswers = new LateAnswers();
  readonly serverNames: string[];
  /** What `submit_result` was last given. */
  report?: Json;

  constructor(
    private readonly briefing: Briefing,
    { config, knowledge }: AgentSetting,
  ) {
    const { schema, skills } = briefing;
    this.choice = chooseServers(briefing, config().mcpServers);
    this.own = [
      ...(schema ? [submitTool(schema, (report) => (this.report = report))] : []),
      ...skillTools(skills),
      ...(briefing.sessionTools ?? []),
      ...askTools(briefing).map((tool) => this.lateAnswers.around(tool)),
      ...(hasAbility(briefing, "knowledge") ? knowledgeTools(knowledge) : []),
    ];
    this.serverNames = [...this.choice.wanted.map(([name]) => name), ...(this.own.length > 0 ? [OWN_SERVER] : [])];
  }

  /** Whether the role may surely call every tool of this server. A ban that names no server may be of any. */
  isUnrestricted(server: string): boolean {
    const { disallowedTools = [] } = this.briefing;
    const mayBeIts = (tool: string): boolean =>
      tool.startsWith("mcp__")
        ? matches(tool.toLowerCase().split("__", 2).join("__"), `mcp__${server.toLowerCase()}`) ||
          tool.startsWith(`mcp__${server}__`)
        : !isAbility(tool) && !isClaudeCodeTool(tool);
    return this.choice.whole.includes(server) && !disallowedTools.some(mayBeIts);
  }
}
