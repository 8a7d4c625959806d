import { homedir } from "node:os";
import type { Agent } from "../../../src/agent/agent-port.js";
import type { AgentConfig, Config } from "../../../src/config/config.js";
import { startProgram } from "../program.js";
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
  const pool = new Pool(() => startAgent(name, agent, setting.config()), setting.idleMs ?? IDLE_MS);
  let server: Promise<ToolServer> | undefined;
  const toolServer = (): Promise<ToolServer> =>
    (server ??= import("./tool-server.js").then(({ ToolServer }) => new ToolServer()));
  return {
    async open(briefing) {
      const offered = new SessionTools(briefing, setting);
      const lease = await pool.lease({ folder: briefing.workspace, servers: offered.serverNames }, briefing.signal);
      const conversation = new AcpConversation(lease, briefing, offered);
      try {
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

export function startAgent(name: string, { acp, env }: AcpConfig, { childEnv }: Config): AgentProcess {
  // A warm process serves many runs, so it is told only that it is inside one. It starts outside the Cuegate home,
  // because some agents load the `.env` of the folder that they start in.
  const program = startProgram(acp, {
    cwd: childEnv.HOME ?? homedir(),
    env: { ...childEnv, ...AGENT_ENV, ...env, CUEGATE_RUN: "agent" },
    setting: `agents.${name}.acp`,
  });
  return new AgentProcess(name, program);
}
