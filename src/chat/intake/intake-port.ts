import type { InterfaceServices } from "../../operations/operations-port.js";
import type { Delivery } from "../delivery/delivery.js";
import type { Limits } from "./limits.js";
import type { Pairing } from "./pairing.js";

/** What all incoming events share. */
export interface Shared {
  services: InterfaceServices;
  delivery: Delivery;
  pairing: Pairing;
  limits: Limits;
  /** No host program shares the bot. */
  isStandalone: boolean;
}
