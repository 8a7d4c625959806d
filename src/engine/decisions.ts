import { mkdirSync } from "node:fs";
import type { Objection } from "../core/event.js";
import { isResumable } from "../core/resume.js";
import type { Gate, Run } from "../core/state.js";
import { flatten } from "../definition/plan.js";
import type { Answer, Command, DecideCommand, Refusal } from "./command.js";
import type { EngineOptions } from "./engine-options.js";
import { reviewWorkspace } from "./left-workspace.js";
import type { Loops } from "./loops.js";
import type { Plans } from "./plans.js";
import { busy, closedGate, duplicate, refuse, unknownRun } from "./refusal.js";
import type { ExtraWrites } from "./store-port.js";

export interface Deps {
  options: EngineOptions;
  loops: Loops;
  plans: Plans;
}

export async function decide(
  { options, loops }: Deps,
  command: DecideCommand,
  extraWrites?: ExtraWrites,
): Promise<Answer> {
  const gate = await findGate(options, command.gate);
  if ("refused" in gate) return gate;
  if (gate.status !== "open") return closedGate(gate);
  const { token, step, run } = gate;
  const { choice, feedback, by, override } = command;
  const event = { type: "decide", token, step, choice, feedback, by, override } as const;
  const applied = await loops.of(run).apply({ event, extraWrites, claim: true });
  const { problem } = applied;
  if (problem === undefined) return { run: applied.run, gate: applied.gates.find((one) => one.token === token) };
  if (problem === "duplicate" || problem === "locked") return duplicate(run);
  if (problem === "unknown-run") return unknownRun(run);
  if (problem === "superseded") return closedGate((await options.store.gate(token)) ?? gate);
  if (problem !== "expired") return refuse(problem, explain(problem, gate), { run, gates: [gate] });
  await loops.clearUp(run);
  return closedGate({ ...gate, status: "expired" });
}

async function findGate({ store }: EngineOptions, wanted: DecideCommand["gate"]): Promise<Gate | Refusal> {
  if ("token" in wanted) {
    return (await store.gate(wanted.token)) ?? refuse("unknown-gate", "That gate's run is no longer in the history.");
  }
  const { run, step, round } = wanted;
  const all = await store.gates({ run });
  const exact = all.filter((gate) => gate.step === step);
  const named = exact.length > 0 ? exact : all.filter((gate) => step === undefined || gate.step.endsWith(`/${step}`));
  const inRound = named.filter((gate) => round === undefined || gate.round === round);
  const open = inRound.filter(({ status }) => status === "open");
  if (open.length > 1) {
    const names = open.map((gate) => gate.step).join(", ");
    return refuse("several-gates", `${run} has several open gates (${names}). Say which.`, { run, gates: open });
  }
  const found = open[0] ?? inRound.at(-1);
  if (found) return found;
  const header = await store.header(run);
  if (!header) return unknownRun(run);
  const others = all.filter(({ status }) => status === "open");
  if (others.length === 0)
    return refuse("no-open-gate", `${run} has no open gate: it is ${header.run.status}.`, { run });
  const names = others.map((gate) => `${gate.step} (round ${gate.round})`).join(", ");
  return refuse("unknown-gate", `${run} has no such gate or round. It is waiting at ${names}.`, { run, gates: others });
}

function explain(objection: Objection, gate: Gate): string {
  if (objection === "not-approver") return `Only its approvers may decide "${gate.title}".`;
  if (objection === "initiator") return `You started this run, so someone else has to decide "${gate.title}".`;
  if (objection === "needs-feedback") return "Revise needs feedback: say what should change.";
  if (objection === "choice-not-offered") return `"${gate.title}" offers only ${gate.allow.join(" and ")}.`;
  const who = gate.approvers ? gate.approvers.join(", ") : "someone other than the initiator";
  return `"${gate.title}" is for ${who} to decide. The operator needs an override, which is recorded.`;
}

type RunCommand<Type> = Extract<Command, { type: Type }>;

export async function cancel(
  { loops }: Deps,
  { run, by }: RunCommand<"cancel">,
  extraWrites?: ExtraWrites,
): Promise<Answer> {
  const applied = await loops.of(run).apply({ event: { type: "cancel", by }, extraWrites, claim: true });
  if (applied.problem === undefined) return { run: applied.run };
  if (applied.problem === "unknown-run") return unknownRun(run);
  if (applied.problem !== "already-ended") return duplicate(run);
  return refuse("already-ended", `${run} has already ended: it is ${applied.run?.ending ?? applied.run?.status}.`, {
    run,
  });
}

export async function resume(
  deps: Deps,
  { run: id, from }: RunCommand<"resume">,
  extraWrites?: ExtraWrites,
): Promise<Answer> {
  const { options, loops, plans } = deps;
  await loops.reconcileRun(id, false);
  const stored = await options.store.load(id);
  if (!stored) return unknownRun(id);
  const { run } = stored;
  const plan = await plans.get(stored.planHash);
  const missing = options.executors.missing(plan);
  if (missing.length > 0) return refuse("not-configured", `${id} cannot run here: ${missing.join("\n")}`);
  // A run whose process died between steps only lacks a worker.
  if (run.status === "running" && stored.owner === null && from === undefined) {
    const taken = await loops.of(id).apply({ event: { type: "recover" }, extraWrites, claim: true });
    return taken.problem ? duplicate(id) : { run: taken.run };
  }
  if (!isResumable(stored, from)) return notResumable(run, from);

  // Resuming is a person's word that the run may go on, even in a workspace that has to be made again.
  mkdirSync(run.workspace, { recursive: true });
  const changedGates = await reviewWorkspace(options, stored, plan, from);
  if ("refused" in changedGates) return changedGates;
  const { holder } = await options.store.admission(run.workflow, run.workspace);
  if (holder !== undefined && holder !== id) await loops.clearUp(holder);
  const applied = await loops.of(id).apply({ event: { type: "resume", from, changedGates }, extraWrites, claim: true });
  const current = options.catalog.find(run.workflow)?.plan;
  const isOutdated = current !== undefined && plans.freeze(current).planHash !== stored.planHash;
  if (applied.problem === undefined) return { run: applied.run, isOutdated };
  if (applied.problem === "duplicate") return duplicate(id);
  if (applied.problem === "locked") return busy((await options.store.admission(run.workflow, run.workspace)).holder);
  if (applied.problem !== "unknown-step") return notResumable(applied.run ?? run, from);
  const steps = flatten(plan.steps).map((step) => step.id);
  return refuse("unknown-step", `${id} has no step called "${from}". Its steps are ${steps.join(", ")}.`, { run: id });
}
function notResumable({ id, status }: Run, from: string | undefined): Refusal {
  const why: Partial<Record<Run["status"], string>> = {
    done:
      from === undefined
        ? "It is done; to run part of it again, name the step to start from."
        : `It never reached "${from}".`,
    waiting: "It is waiting at a gate, which needs a decision.",
    rejected: "It was rejected; start a new run.",
    expired: "It expired; start a new run.",
    running: "It is still running.",
    queued: "It is waiting for its workspace.",
  };
  return refuse("not-resumable", `${id} cannot be resumed. ${why[status] ?? "It has nothing left to run."}`, {
    run: id,
  });
}
