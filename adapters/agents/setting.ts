import type { Config } from "../../src/config/config.js";
import type { Knowledge } from "../../src/knowledge/knowledge-port.js";
import type { Log } from "../../src/system/log.js";

/** What every kind of agent is given. */
export interface AgentSetting {
  config: () => Config;
  knowledge: Knowledge;
  log: Log;
  /** How long an outside agent's process is kept for another step. */
  idleMs?: number;
}
