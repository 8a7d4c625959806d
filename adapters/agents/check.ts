import type { AgentConfig, Config } from "../../src/config/config.js";
import type { Finding } from "../../src/system/finding.js";
import { messageOf } from "../../src/system/log.js";
import { redact } from "../../src/system/redact.js";

const PATIENCE_MS = 30_000;

export async function check(name: string, agent: AgentConfig, config: Config): Promise<Finding[]> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  try {
    return [{ level: "ok", message: `Agent "${name}": ${await tryOut(name, agent, config, signal)}` }];
  } catch (error) {
    const silence = `no answer came in ${PATIENCE_MS / 1000} s. Check agents.${name} in cuegate.yaml.`;
    const cause = signal.aborted ? silence : redact(messageOf(error), config.secrets);
    return [{ level: "error", message: `Agent "${name}": ${cause}` }];
  }
}

async function tryOut(name: string, agent: AgentConfig, config: Config, signal: AbortSignal): Promise<string> {
  if ("acp" in agent) return (await import("./acp/check.js")).checkAcp(name, agent, config, signal);
  if ("command" in agent) return (await import("./command/check.js")).checkCommand(name, agent, config, signal);
  return (await import("./model/check.js")).checkModel(name, agent, config, signal);
}
