import type { Agent } from "../../src/agent/agent-port.js";
import type { AgentConfig, Config } from "../../src/config/config.js";
import type { ModelConfig } from "../../src/config/sections.js";
import type { Finding } from "../../src/system/finding.js";
import type { AgentSetting } from "./setting.js";

/** Makes the agent that an entry of `agents` describes. Only that kind's SDK is loaded, and nothing is started yet. */
export async function openAgent(name: string, agent: AgentConfig, setting: AgentSetting): Promise<Agent> {
  if ("acp" in agent) return (await import("./acp/acp-agent.js")).acpAgent(name, agent, setting);
  if ("command" in agent) return (await import("./command/command-agent.js")).commandAgent(name, agent, setting);
  return (await import("./model/model-agent.js")).modelAgent(name, agent, setting);
}

/** Tries an agent as far as that costs next to nothing. It never throws. */
export async function checkAgent(name: string, agent: AgentConfig, config: Config): Promise<Finding[]> {
  return (await import("./check.js")).check(name, agent, config);
}

/** The models on a built-in agent's server. It rejects with the cause when the server will not say. */
export async function modelsOf(agent: ModelConfig, env: Config["env"]): Promise<string[]> {
  return (await import("./model/check.js")).modelsOf(agent, env);
}
