import type { Config } from "../config/config.js";
import type { Catalog } from "../definition/catalog-port.js";
import type { Refusal } from "../engine/command.js";
import type { Engine } from "../engine/engine-port.js";
import type { Store } from "../engine/store-port.js";
import type { Knowledge } from "../knowledge/knowledge-port.js";
import type { Records } from "./records.js";
import type { WorkflowTests } from "./tests-port.js";

/** What lies behind the operations. No interface is handed this. */
export interface Backend {
  /** As the files are at this very moment, since withdrawn access must be gone at once. */
  config(): Config;
  /** Those that the engine knows, and so all that it can have used. */
  secrets(): readonly string[];
  catalog: Catalog;
  engine: Engine;
  store: Store;
  records: Records;
  knowledge: Knowledge;
  /** Puts a run's undelivered messages back in the queue, and gives their number. */
  requeue(run: string): Promise<number>;
  rename(from: string, to: string): Promise<Renamed | Refusal>;
  openTests(): Promise<WorkflowTests>;
}

export interface Renamed {
  name: string;
  file: string;
  /** Files in the home, such as hooks and tests, that still have the old name. */
  mentionedIn: string[];
}
