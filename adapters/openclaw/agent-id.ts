import { FinalFault } from "../../src/steps/agent/agent-fault.js";
import type { Host } from "./host-port.js";

/** The host's agent that Cuegate works under. */
export function agentIdOf({ sdk, settings, config }: Host): string {
  const ids = sdk.listAgentIds(config());
  const id = settings.agentId ?? (ids.length === 1 ? ids[0] : "main");
  if (id !== undefined && ids.includes(id)) return id;
  throw new FinalFault(
    `OpenClaw has no agent called "${id}". Set plugins.entries.cuegate.config.agentId to one of ${ids.join(", ")}.`,
  );
}
