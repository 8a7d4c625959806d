import type { InterfaceServices } from "../operations/operations-port.js";
import { messageOf } from "../system/log.js";
import { ageProblem, type OldHost } from "../system/old-host.js";
import { raiseAlert } from "../triggers/alerts.js";

/** Logs a host that is too old, and tells the admins once for each version. Says whether it is too old. */
export function reportIfOld(services: InterfaceServices, host: OldHost): boolean {
  const cause = ageProblem(host);
  if (cause === undefined) return false;
  services.log.warn({}, cause);
  const headline = { en: `⚠️ ${host.name} is too old for Cuegate.`, zh: `⚠️ ${host.name} 的版本过旧。` };
  raiseAlert(services, { subject: `host:${host.name}`, headline, cause })
    .then((writes) => services.operations.commit(writes))
    .catch((error) => services.log.warn({}, `The admins were not told of that: ${messageOf(error)}`));
  return true;
}
