import type { Gate } from "../core/wait.js";
import type { WorkflowEntry } from "../definition/catalog-port.js";
import type { InputProblem, Refusal, RefusalCode } from "./command.js";

export function refuse(refused: RefusalCode, message: string, more: Partial<Refusal> = {}): Refusal {
  return { refused, message, ...more };
}

export const unknownRun = (run: string): Refusal =>
  refuse("unknown-run", `There is no run called "${run}" in the history.`);
export const unknownSchedule = (id: string): Refusal =>
  refuse("unknown-schedule", `There is no schedule with the id "${id}".`);
export const unknownGate = (): Refusal => refuse("unknown-gate", "That gate's run is no longer in the history.");
export const duplicate = (run?: string): Refusal => refuse("duplicate", "That was already received.", { run });

export function unknownWorkflow(name: string, nearest: string | undefined): Refusal {
  const hint = nearest ? ` Did you mean "${nearest}"?` : "";
  return refuse("unknown-workflow", `There is no workflow called "${name}".${hint}`, { nearest });
}

export function brokenWorkflow({ name, diagnostics }: WorkflowEntry): Refusal {
  return refuse("broken-workflow", `${name} cannot run, because its file has errors.`, { diagnostics });
}

export function disabledWorkflow(name: string): Refusal {
  return refuse("disabled", `${name} is disabled. To switch it on: cuegate enable ${name}`);
}

/** Undefined when nothing is missing. */
export function notConfigured(name: string, missing: string[]): Refusal | undefined {
  return missing.length > 0 ? refuse("not-configured", `${name} cannot run yet: ${missing.join("\n")}`) : undefined;
}

export function badInputs(workflow: string, problems: InputProblem[]): Refusal {
  return refuse("bad-inputs", `${workflow} cannot start: ${problems.map((one) => one.message).join("; ")}.`, {
    problems,
  });
}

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
  const did = {
    approve: "approved",
    revise: "sent back for changes",
    reject: "rejected",
    edit: "edited",
    answer: "answered",
  }[decision.choice];
  const who = decision.by.name ?? decision.by.id;
  return refuse("decided", `Round ${gate.round} of "${gate.title}" was already ${did} by ${who}.`, more);
}

export function approvedByOthers(gate: Gate, deed: string): Refusal {
  const message = `Others approved "${gate.title}" for ${gate.run}, so only an admin may now ${deed}.`;
  return refuse("approved-by-others", message, { run: gate.run });
}
