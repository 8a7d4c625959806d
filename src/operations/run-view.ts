import { isResumable } from "../core/resume.js";
import { hasEnded } from "../core/state.js";
import type { RunState } from "../core/step-state.js";
import type { Gate } from "../core/wait.js";
import type { Choice } from "../definition/plan.js";
import type { RunView } from "../engine/engine-port.js";
import { authorize } from "./authorize.js";
import type { Backend } from "./backend.js";
import type { Identity } from "./caller.js";
import { readableGates } from "./find-gate.js";

/** `rerun` is a resume from a step that the caller names. */
export type RunAction = "cancel" | "resume" | "rerun" | "resend";

export interface GateView extends Gate {
  /** The choices that are open to the caller. */
  actions: Choice[];
  /** The operator may take those only with an override. */
  needsOverride?: boolean;
}

/** A run as one caller sees it. Interfaces draw their buttons and hints from `actions`. */
export interface CallerRunView extends RunView {
  actions: RunAction[];
  gates: GateView[];
}

/** What a run's state allows, whoever asks. A card that a whole conversation reads offers these. */
export function possibleActions(run: RunView): RunAction[] {
  if (run.ending) return [];
  const state = { run, steps: new Map(run.steps.map((step) => [step.key, step])) } as unknown as RunState;
  const actions: RunAction[] = hasEnded(run.status) ? [] : ["cancel"];
  if (isResumable(state)) actions.push("resume");
  if (isResumable(state, "any step")) actions.push("rerun");
  return actions;
}

export async function viewFor(backend: Backend, who: Identity, run: RunView): Promise<CallerRunView> {
  const isUndelivered = (await backend.store.outbox({ run: run.id, status: "failed", limit: 1 })).length > 0;
  const actions: RunAction[] = [];
  for (const action of isUndelivered ? [...possibleActions(run), "resend" as const] : possibleActions(run)) {
    if (!(await authorize(backend, who, action === "rerun" ? "resume" : action, { run: run.id }))) actions.push(action);
  }
  const gates = await gatesFor(backend, who, run.gates);
  // A step's state holds its gate too, with the token that decides it.
  const steps = who.isAdmin ? run.steps : run.steps.map((step) => ({ ...step, gate: undefined }));
  return { ...run, steps, actions, gates };
}

/** The gates that the caller may read, each with what they may do about it. */
export async function gatesFor(backend: Backend, who: Identity, gates: Gate[]): Promise<GateView[]> {
  // A model is told what its person could do, so that it can say whom to ask.
  const person = { ...who, isAutomated: false };
  const views = (await readableGates(backend, who, gates)).map(async (gate): Promise<GateView> => {
    if (gate.status !== "open") return { ...gate, actions: [] };
    const refusal = await authorize(backend, person, "decide", { gate });
    const needsOverride = refusal?.refused === "needs-override" || undefined;
    const mayDecide = !who.isAutomated && (!refusal || needsOverride);
    return { ...gate, actions: mayDecide ? gate.allow : [], needsOverride };
  });
  return Promise.all(views);
}
