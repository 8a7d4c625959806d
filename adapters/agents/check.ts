import type { AgentConfig, Config } from "../../src/config/config.js";
import type { Finding } from "../../src/system/finding.js";
import { messageOf } from "../../src/system/log.js";
import { redact } from "../../src/system/redact.js";

const PROGRAM_PATIENCE_MS = 30_000;
/** A local server first loads the model. */
const MODEL_PATIENCE_MS = 120_000;

export async function check(name: string, agent: AgentConfig, config: Config): Promise<Finding[]> {
  const patienceMs = "acp" in agent || "command" in agent ? PROGRAM_PATIENCE_MS : MODEL_PATIENCE_MS;
  const signal = AbortSignal.timeout(patienceMs);
  try {
    return await tryOut(name, agent, config, signal);
  } catch (error) {
    const silence = `no answer came in ${patienceMs / 1000} s. Check agents.${name} in cuegate.yaml.`;
    const cause = signal.aborted ? silence : redact(messageOf(error), config.secrets);
    return [{ level: "error", message: `Agent "${name}": ${cause}` }];
  }
}

async function tryOut(name: string, agent: AgentConfig, config: Config, signal: AbortSignal): Promise<Finding[]> {
  const ok = (said: string): Finding[] => [{ level: "ok", message: `Agent "${name}": ${said}` }];
  if ("acp" in agent) return ok(await (await import("./acp/check.js")).checkAcp(name, agent, config, signal));
  if ("command" in agent)
    return ok(await (await import("./command/check.js")).checkCommand(name, agent, config, signal));
  return (await import("./model/check.js")).checkModel(name, agent, config, signal);
}
