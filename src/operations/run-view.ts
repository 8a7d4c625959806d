import { canReplan, isResumable } from "../core/resume.js";
import type { Run } from "../core/state.js";
import { hasEnded } from "../core/state.js";
import type { StepState } from "../core/step-state.js";
import type { Gate, GateAction } from "../core/wait.js";
import type { Field } from "../definition/plan.js";
import type { RunView, StepView } from "../engine/engine-port.js";
import { authorize } from "./authorize.js";
import type { Backend } from "./backend.js";
import type { Identity } from "./caller.js";
import { withCurrentApprovers } from "./current-rules.js";
import { readableGates } from "./find-gate.js";
import { readAhead } from "./read-ahead.js";

/**
 * `rerun` is a resume from a step that the caller names, and `resumeLatest` one with the edited file. `again` is a new
 * run with the same start.
 */
export type RunAction = "cancel" | "resume" | "resumeLatest" | "rerun" | "resend" | "tell" | "again";
type StateAction = Exclude<RunAction, "tell" | "again">;

export interface GateView extends Gate {
  /** The choices that are open to the caller. */
  actions: GateAction[];
  /** The operator may take those only with an override. */
  needsOverride?: boolean;
}

/** A run as one caller sees it. Interfaces draw their buttons and hints from `actions`. */
export interface CallerRunView extends RunView {
  actions: RunAction[];
  gates: GateView[];
  /** Only those that the caller could answer. */
  waits: RunView["waits"];
}

/** What a run's state allows, whoever asks. A card that a whole conversation reads offers these. */
export function possibleActions(run: RunView): StateAction[] {
  if (run.ending) return [];
  const state = { run, steps: new Map(run.steps.map((step) => [step.key, step as StepState])) };
  const actions: StateAction[] = hasEnded(run.status) ? [] : ["cancel"];
  if (isResumable(state)) actions.push("resume");
  if (isResumable(state, "any step")) actions.push("rerun");
  if (run.isEdited && canReplan(run)) actions.push("resumeLatest");
  return actions;
}

/** What an ask asks for, or what a gate lets people edit. */
export const fieldsOf = ({ asks, editable }: Gate): Field[] => asks ?? editable ?? [];

/** What can be done with an open card, by this person or by whoever reads it. */
export function possibleChoices({ allow, asks, editable, approvedBy = [] }: Gate, person?: string): GateAction[] {
  if (asks) return ["answer"];
  const hasApproved = approvedBy.some(({ by }) => by.id === person);
  const choices = allow.filter((choice) => choice !== "approve" || !hasApproved);
  return editable ? [...choices, "edit"] : choices;
}

export async function viewFor(backend: Backend, who: Identity, run: RunView): Promise<CallerRunView> {
  const isUndelivered = (await backend.store.outbox({ run: run.id, status: "failed", limit: 1 })).length > 0;
  const actions: RunAction[] = [];
  for (const action of isUndelivered ? [...possibleActions(run), "resend" as const] : possibleActions(run)) {
    if (
      !(await authorize(backend, who, action === "rerun" || action === "resumeLatest" ? "resume" : action, {
        run: run.id,
      }))
    )
      actions.push(action);
  }
  if (mayHaveAgentAtWork(run) && !(await authorize(backend, who, "tell", { run: run.id }))) actions.push("tell");
  if (hasEnded(run.status) && who.isAdmin && backend.catalog.find(run.workflow)?.plan) actions.push("again");
  const gates = await gatesFor(backend, who, run.gates);
  if (who.isAdmin) return { ...run, actions, gates };
  const mayRead = !(await authorize(backend, who, "read", { run: run.id }));
  const mayPermit = !(await authorize(backend, { ...who, isAutomated: false }, "permit", { run: run.id }));
  const steps = run.steps.map((step) => (mayRead ? stepFor(who, step) : statusOfStep(step)));
  const shown = mayRead ? run : { ...withoutContents(run), result: null };
  return { ...shown, steps, actions, gates, waits: mayPermit ? run.waits : [] };
}

/** An outline does not say what is inside a map or a child workflow. */
export const mayHoldAgent = ({ kind }: StepView): boolean => ["agent", "map", "workflow"].includes(kind);

function mayHaveAgentAtWork({ ending, steps }: RunView): boolean {
  return !ending && steps.some((step) => step.status === "running" && mayHoldAgent(step));
}

/** A step's state holds its waits too, with their tokens and with cards that may be for others. Those are asked for apart. */
export function stepFor<Step extends object>({ isAdmin }: Identity, step: Step): Step {
  return isAdmin ? step : { ...step, gate: undefined, waits: undefined };
}

/** A run for someone who may see how it stands, and not what it works on. */
export function withoutContents<One extends Pick<Run, "inputs" | "trigger" | "attachments">>(run: One): One {
  const trigger = { ...run.trigger, text: undefined, payload: undefined };
  return { ...run, trigger, inputs: {}, attachments: [], result: undefined, stop: undefined };
}

function statusOfStep(step: StepView): StepView {
  const { key, id, kind, phase, status, round, resumed, attempt, count, error, startedAt, finishedAt } = step;
  const tries = { round, resumed, attempt };
  const result = kind === "gate" ? step.result : null;
  return { key, id, kind, phase, status, ...tries, count, error, startedAt, finishedAt, result, outputs: {} };
}

/** The gates that the caller may read, each with what they may do about it. */
export async function gatesFor(backend: Backend, who: Identity, gates: Gate[]): Promise<GateView[]> {
  // A model is told what its person could do, so that it can say whom to ask.
  const person = { ...who, isAutomated: false };
  const known = await readAhead(backend, who, gates);
  const views = (await readableGates(known, who, gates)).map(async (gate): Promise<GateView> => {
    if (gate.status !== "open") return { ...gate, actions: [] };
    const refusal = await authorize(known, person, "decide", { gate });
    const needsOverride = refusal?.refused === "needs-override" || undefined;
    const mayDecide = !who.isAutomated && (!refusal || needsOverride);
    const actions = mayDecide ? possibleChoices(gate, who.user?.id) : [];
    return { ...(await withCurrentApprovers(known, gate)), actions, needsOverride };
  });
  return Promise.all(views);
}
