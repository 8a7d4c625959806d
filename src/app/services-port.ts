import type { Config } from "../config/config.js";
import type { Catalog } from "../definition/catalog-port.js";
import type { Engine } from "../engine/engine-port.js";
import type { Store } from "../engine/store-port.js";
import type { Knowledge } from "../knowledge/knowledge-port.js";
import type { Log } from "../system/log.js";

/** What chat, triggers and every adapter build on. */
export interface Services {
  /** Read it at each use: it follows edits of the file. */
  readonly config: Config;
  readonly catalog: Catalog;
  readonly engine: Engine;
  readonly store: Store;
  readonly knowledge: Knowledge;
  readonly log: Log;
}
