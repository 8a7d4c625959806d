import pLimit from "p-limit";
import type { Briefing } from "../../../src/agent/agent-port.js";
import { type Ability, hasAbility } from "../../../src/agent/tool-lists.js";
import type { Action } from "../../../src/agent/tool-policy.js";
import type { JsonObject } from "../../../src/definition/plan.js";
import { asText } from "../../../src/definition/render.js";
import { sandboxProblem } from "../../../src/steps/script/confine.js";
import { messageOf } from "../../../src/system/log.js";
import { redact, withoutSecrets } from "../../../src/system/redact.js";
import { resolveInside } from "../../../src/system/workspace-path.js";
import { askTools } from "../ask-tool.js";
import { knowledgeTools, type OwnTool } from "../own-tools.js";
import type { AgentSetting } from "../setting.js";
import { skillTools } from "../skill-tool.js";
import { describeArguments, ToolGuard } from "../tool-guard.js";
import { chooseServers } from "../tool-names.js";
import { readTools, writeTools } from "./file-tools.js";
import { shellTool } from "./shell-tool.js";

export interface Toolbox {
  tools: OwnTool[];
  lacks: { tools: string[]; mcpServers: string[] };
  close(): Promise<void>;
}

/** Offers the tools that the role lists, and puts each call of one to the tool policy. */
export async function openToolbox(briefing: Briefing, setting: AgentSetting): Promise<Toolbox> {
  const config = setting.config();
  const guard = new ToolGuard(briefing, config, () => sandboxProblem(config) !== undefined);
  const choice = chooseServers(briefing, config.mcpServers);
  const { wanted, otherTools, unknownServers } = choice;
  const servers =
    wanted.length > 0 ? await (await import("./mcp-tools.js")).connectServers(choice, briefing, config) : undefined;
  const makers: [Ability, () => OwnTool[] | Promise<OwnTool[]>][] = [
    ["read", () => readTools(briefing, guard.isHidden, config.secrets)],
    ["write", () => writeTools(briefing, config.secrets)],
    ["bash", () => [shellTool(briefing, config)]],
    ["fetch", async () => [(await import("./fetch-tool.js")).fetchTool(briefing.signal, { env: config.env })]],
    ["knowledge", () => knowledgeTools(setting.knowledge)],
  ];
  const tools = [...(servers?.tools ?? [])];
  // File tools run outside the sandbox, so no command may swap a checked path for a link while one is at work.
  const inTurn = hasAbility(briefing, "bash") ? pLimit(1) : undefined;
  for (const [ability, make] of makers) {
    if (!hasAbility(briefing, ability)) continue;
    const own = (await make()).map((one) => guarded(one, ability, briefing, guard));
    const takesTurns = inTurn && ability !== "fetch";
    tools.push(...own.map((one): OwnTool => (takesTurns ? { ...one, run: (input) => inTurn(one.run, input) } : one)));
  }
  tools.push(...askTools(briefing));
  if (briefing.tools?.length !== 0) tools.push(...skillTools(briefing.skills));
  tools.push(...(briefing.sessionTools ?? []));
  return {
    tools: tools.map((one) => blanking(one, config.secrets)),
    lacks: {
      tools: otherTools.filter((name) => !servers?.found.has(name)),
      mcpServers: unknownServers,
    },
    close: async () => servers?.close(),
  };
}

/** An error goes to the model as a result does. */
function blanking(one: OwnTool, secrets: string[]): OwnTool {
  return {
    ...one,
    async run(input) {
      try {
        return withoutSecrets(await one.run(input), secrets);
      } catch (error) {
        throw new Error(redact(messageOf(error), secrets));
      }
    },
  };
}

function guarded(one: OwnTool, ability: Ability, briefing: Briefing, guard: ToolGuard): OwnTool {
  return {
    ...one,
    async run(input) {
      const describe = (): string => [one.name, ...describeArguments(input)].join("\n");
      const objection = await guard.objectionTo(actionOf(ability, input, briefing), describe);
      if (objection) throw new Error(`This was not allowed: ${objection}. Go on without it.`);
      return one.run(input);
    },
  };
}

function actionOf(kind: Ability, input: JsonObject | undefined, briefing: Briefing): Action {
  switch (kind) {
    case "read":
    case "write":
      // These tools cannot leave the workspace whatever a person says, so a path outside fails here, with nobody asked.
      return { kind, paths: [resolveInside(briefing, asText(input?.path) || ".", kind)] };
    case "bash":
      return { kind, command: asText(input?.command) };
    case "fetch":
      return { kind, url: asText(input?.url) };
    case "knowledge":
      return { kind };
  }
}
