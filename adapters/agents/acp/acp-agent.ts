import { homedir } from "node:os";
import type { Agent, Briefing } from "../../../src/agent/agent-port.js";
import { hasAbility } from "../../../src/agent/tool-lists.js";
import type { AgentConfig, Config } from "../../../src/config/config.js";
import { FinalFault } from "../../../src/steps/agent/agent-fault.js";
import {
  type Confinement,
  confine,
  confinedEnvironment,
  fingerprintOf,
  sandboxProblem,
} from "../../../src/steps/script/confine.js";
import { noteIfUnconfined, startProgram } from "../program.js";
import type { AgentSetting } from "../setting.js";
import { AcpConversation } from "./acp-conversation.js";
import { AgentProcess } from "./agent-process.js";
import { Pool } from "./pool.js";
import { AGENT_ENV } from "./session-options.js";
import { SessionTools } from "./session-tools.js";
import type { ToolServer } from "./tool-server.js";

export type AcpConfig = Extract<AgentConfig, { acp: string[] }>;

const IDLE_MS = 60_000;

/** An outside agent that speaks the Agent Client Protocol on its standard streams. */
export function acpAgent(name: string, agent: AcpConfig, setting: AgentSetting): Agent {
  const pool = new Pool(setting.idleMs ?? IDLE_MS);
  let server: Promise<ToolServer> | undefined;
  const toolServer = (): Promise<ToolServer> =>
    (server ??= import("./tool-server.js").then(({ ToolServer }) => new ToolServer()));
  return {
    async open(briefing) {
      const offered = new SessionTools(briefing, setting);
      const config = setting.config();
      const confinement = confinementFor(agent, briefing, offered);
      const [file = "", ...args] = agent.acp;
      const need = {
        confinement: fingerprintOf({ file, args }, confinement, config),
        isPrivate: Object.keys(briefing.secrets ?? {}).length > 0,
        servers: offered.serverNames,
        start: () => startAgent(name, { ...agent, env: { ...agent.env, ...briefing.secrets } }, confinement, config),
      };
      const lease = await pool.lease(need, briefing.signal);
      const conversation = new AcpConversation(lease, briefing, offered, config);
      try {
        refuseIfExposed(lease.process, config);
        noteIfUnconfined(name, config, briefing.note);
        await conversation.begin(agent.model, toolServer);
        return conversation;
      } catch (error) {
        await conversation.close();
        throw error;
      }
    },
    async close() {
      await pool.close();
      await (await server)?.close();
    },
  };
}

export function startAgent(
  name: string,
  { acp, env }: AcpConfig,
  confinement: Confinement,
  config: Config,
): AgentProcess {
  // A warm process serves many runs, so it is told only that it is inside one. It starts outside the workspace,
  // because some agents load the `.env` of the folder that they start in.
  const cwd = config.childEnv.HOME ?? homedir();
  const program = startProgram(acp, {
    cwd,
    env: { ...confinedEnvironment(config), ...AGENT_ENV, ...env, CUEGATE_RUN: "agent" },
    setting: `agents.${name}.acp`,
    wrap: (launch) => confine(launch, { ...confinement, cwd }, config),
  });
  return new AgentProcess(name, program);
}

/** Without a sandbox every command must be put to a person, and these two run many without a word to their client. */
export function refuseIfExposed(process: AgentProcess, config: Config): void {
  const problem = process.is("codex") || process.is("hermes") ? sandboxProblem(config) : undefined;
  if (problem)
    throw new FinalFault(
      `the agent "${process.name}" runs commands without asking, so it needs a sandbox. ${problem}.`,
    );
}

function confinementFor({ acp }: AcpConfig, briefing: Briefing, { choice }: SessionTools): Confinement {
  return {
    workspace: briefing.workspace,
    readable: briefing.readable,
    // Hermes has a shell whatever the role lists, and this has to be known before it can say who it is.
    asksToWrite: !hasAbility(briefing, "bash") && !acp.some((word) => /hermes/i.test(word)),
    helpers: choice.wanted.flatMap(([, server]) => ("command" in server ? [server.command, ...server.args] : [])),
  };
}
