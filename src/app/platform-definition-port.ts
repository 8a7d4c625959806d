import type { Markup } from "../chat/platform-port.js";
import type { ConfigurablePlatform } from "../config/platform-settings.js";
import type { ProxyVariables } from "../network/proxies.js";
import type { Finding } from "../system/finding.js";
import type { Cuegate } from "./app-port.js";

/**
 * All that the rest of Cuegate knows of a chat platform that it ships. Every command loads the definition, so
 * `check` and `start` import the platform's SDK only when they are called.
 */
export interface PlatformDefinition<Settings extends object = object> extends ConfigurablePlatform<Settings> {
  /** Its markups, under the names by which any `Platform` may ask for them. */
  markups?: Record<string, Markup>;
  /** An id for the sample config, where a number would not do. */
  examplePerson?: string;
  /** What `init` prints before it asks for the credentials, for someone who wants this platform. */
  setUpGuide?(): string;
  /** What someone sends the bot there, to become the admin. */
  pairingCommand(code: string): string;
  /** Tries the credentials for `doctor` and `init`, without disturbing a bot that is running. */
  check(settings: Settings, env: ProxyVariables): Promise<Finding[]>;
  /** Runs a bot of our own. It resolves at once, and keeps trying while the platform refuses or is away. */
  start(app: Cuegate): Promise<{ close(): Promise<void> }>;
}
