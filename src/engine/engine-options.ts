import type { Config } from "../config/config.js";
import type { Catalog } from "../definition/catalog-port.js";
import type { Log } from "../system/log.js";
import type { Executors } from "./executor-port.js";
import type { Store } from "./store-port.js";
import type { Workspaces } from "./workspaces-port.js";

/** The lock that the one running bot of a home holds. */
export const BOT_LOCK = "bot";

/** What an engine is made from. */
export interface EngineOptions {
  store: Store;
  catalog: Pick<Catalog, "find" | "list" | "summaries" | "nearest">;
  executors: Executors;
  workspaces: Workspaces;
  config(): Pick<
    Config,
    "home" | "admins" | "history" | "historyDays" | "limits" | "maxAgents" | "repos" | "secrets" | "timezone"
  >;
  log: Log;
  now(): number;
  /** The wait before a step's second attempt. It doubles with each further one. */
  backoffMs: number;
  /** This process may end at any moment, so it leaves runs to the bot when there is one. */
  prefersBot?: boolean;
  /** False in a process that only takes commands, and leaves runs to workers. */
  executes(): boolean;
  /** A person sits at this process's terminal, so an agent can ask even in a run that has no conversation. */
  isAttended?: boolean;
}
