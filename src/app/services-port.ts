import type { Engine } from "../engine/engine-port.js";
import type { Store } from "../engine/store-port.js";
import type { Workspaces } from "../engine/workspaces-port.js";
import type { Knowledge } from "../knowledge/knowledge-port.js";
import type { InterfaceServices } from "../operations/operations-port.js";

/** For what works behind the operations: delivery, the capabilities and the checks of a home. */
export interface Services extends InterfaceServices {
  readonly engine: Engine;
  readonly store: Store;
  readonly workspaces: Workspaces;
  readonly knowledge: Knowledge;
}
