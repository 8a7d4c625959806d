import type { Gate } from "../core/state.js";
import type { Refusal, RefusalCode } from "./command.js";

export function refuse(refused: RefusalCode, message: string, more: Partial<Refusal> = {}): Refusal {
  return { refused, message, ...more };
}

export const unknownRun = (run: string): Refusal => refuse("unknown-run", `There is no run called "${run}".`);
export const duplicate = (run?: string): Refusal => refuse("duplicate", "That was already received.", { run });

export function busy(holder: string | undefined): Refusal {
  if (holder === undefined) return refuse("busy", "Other runs are waiting for the workspace.");
  return refuse("busy", `The workspace is in use by ${holder}. Wait for that run, or cancel it.`, { run: holder });
}

/** Why a gate that is no longer open cannot be decided. */
export function closedGate(gate: Gate): Refusal {
  const more = { run: gate.run, gates: [gate] };
  const { decision } = gate;
  if (gate.status === "expired") return refuse("expired", `"${gate.title}" expired before this decision.`, more);
  if (!decision) return refuse("superseded", `Round ${gate.round} of "${gate.title}" is no longer open.`, more);
  const did = { approve: "approved", revise: "sent back for changes", reject: "rejected" }[decision.choice];
  const who = decision.by.name ?? decision.by.id;
  return refuse("decided", `Round ${gate.round} of "${gate.title}" was already ${did} by ${who}.`, more);
}
