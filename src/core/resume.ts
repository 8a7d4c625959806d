import { flatten, type Step } from "../definition/plan.js";
import { postProgress, refreshProgress } from "./announce.js";
import type { Objection, ResumeEvent } from "./event.js";
import { inDependencyOrder } from "./graph.js";
import { emptyIndex, type Machine, type Namespace, rulesFor, save } from "./machine.js";
import { replan } from "./replan.js";
import { supersede } from "./rewind.js";
import type { Run } from "./state.js";
import { type StepState, wasInterrupted } from "./step-state.js";
import { verdictOn } from "./turn-down.js";

/** Keeps what finished, and lines up again what did not, together with everything that waits for it. */
export function resume(machine: Machine, event: ResumeEvent): Objection | undefined {
  const { run } = machine;
  const { latest } = event;
  const plan = latest?.plan ?? machine.plan;
  if (event.from !== undefined && !flatten(plan.steps).some(({ id }) => id === event.from)) return "unknown-step";
  if (!(latest ? canReplan(run) : isResumable(machine, event.from))) return "not-resumable";
  if (latest) replan(machine, plan);
  if (latest?.inputs) {
    run.addedInputs = { ...run.addedInputs, ...latest.inputs };
    run.inputs = { ...run.inputs, ...latest.inputs };
  }
  const top = { plan, prefix: "" };
  // An edit may leave no step to run, and still change what the run answers.
  if (!reopenList(machine, plan.steps, top, event) && !latest) return "not-resumable";
  forgetCleanUp(machine, top);

  refreshProgress(machine);
  Object.assign(machine, emptyIndex());
  run.status = "running";
  run.startedAt ??= machine.world.now;
  run.resumes = (run.resumes ?? 0) + 1;
  run.resumedFrom = event.resumedFrom;
  run.forgiven = run.usage;
  run.isOverBudget = run.failedOutright = run.allowed = undefined;
  run.result = run.error = run.endedBy = run.stop = run.finishedAt = undefined;
  postProgress(machine);
  return undefined;
}

/** A rejected or expired run stays so. A waiting one qualifies when another of its branches was interrupted. */
export function isResumable(
  { run, steps }: { run: Pick<Run, "status" | "checkout">; steps: ReadonlyMap<string, StepState> },
  from?: string,
): boolean {
  if (run.status === "done") return from !== undefined && !run.checkout;
  if (run.status === "waiting") return [...steps.values()].some(wasInterrupted);
  return run.status === "partial-failed" || run.status === "interrupted" || run.status === "cancelled";
}

/** A run that waits or is done may take up an edit too. One that is done has lost its checkout. */
export function canReplan({ status, ending, checkout }: Pick<Run, "status" | "ending" | "checkout">): boolean {
  if (status === "waiting") return !ending;
  return status === "done" ? !checkout : isResumable({ run: { status }, steps: new Map() });
}

function forgetCleanUp(machine: Machine, namespace: Namespace): void {
  for (const step of namespace.plan.onFailure) supersede(machine, step, namespace);
}

/** Says whether anything in the list is still to run. */
function reopenList(machine: Machine, steps: Step[], namespace: Namespace, event: ResumeEvent): boolean {
  const unfinished = new Set<string>();
  for (const step of inDependencyOrder(steps)) {
    const key = namespace.prefix + step.id;
    const state = machine.steps.get(key);
    const isStale =
      event.startsOver ||
      step.needs.some((need) => unfinished.has(need)) ||
      event.changedGates.includes(key) ||
      (namespace.plan === machine.plan && step.id === event.from);
    if (state && isStale) restart(machine, step, namespace, state);
    if (!state || isStale || reopenStep(machine, step, namespace, state, event)) unfinished.add(step.id);
  }
  return unfinished.size > 0;
}

function reopenStep(machine: Machine, step: Step, namespace: Namespace, state: StepState, event: ResumeEvent): boolean {
  if (state.status === "waiting") return true;
  if (state.isPassedOver) return false;
  // It was stopped while its files were being set aside. The rejection stands, and only that chore is left.
  if (state.isRejected) {
    save(machine, { ...state, status: "running", error: undefined, finishedAt: undefined });
    return true;
  }
  const lists = rulesFor(machine, step).container?.enteredLists(machine, step, namespace, state);
  if (!lists) {
    // A rejected gate is `done` too, and nothing may go past it.
    const isKept = state.status === "done" && !(state.kind === "gate" && state.gate && verdictOn(state.gate));
    if (!isKept) restart(machine, step, namespace, state);
    return !isKept;
  }
  const reopened = lists.filter(([list, inside]) => reopenList(machine, list, inside, event));
  if (reopened.length === 0 && state.status === "done") return false;
  for (const [list, inside] of lists) if (list === inside.plan.steps) forgetCleanUp(machine, inside);
  // What it chose stays. How it ended goes.
  const { result, exact, outputs, error, item, closing, observation, usage, finishedAt, ...kept } = state;
  save(machine, {
    ...(rulesFor(machine, step).steers && { result, outputs }),
    ...kept,
    status: "running",
    startedAt: machine.world.now,
  });
  return true;
}

/** A step that is tried again is still answering the feedback that it was given. */
function restart(machine: Machine, step: Step, namespace: Namespace, before: StepState): void {
  const { key, feedback, result } = before;
  supersede(machine, step, namespace);
  const next = machine.steps.get(key);
  if (!next) return;
  next.feedback = feedback;
  if (next.kind === "agent" && before.kind === "agent") {
    next.previous = feedback === undefined ? before.previous : (before.previous ?? result);
  }
  if (next.kind === "repeat") next.loops = next.outputs = undefined;
}
