import { flatten, type Step } from "../definition/plan.js";
import { postProgress, refreshProgress } from "./announce.js";
import type { Objection, ResumeEvent } from "./event.js";
import { inDependencyOrder } from "./graph.js";
import { emptyIndex, type Machine, type Place, save } from "./machine.js";
import { supersede } from "./rewind.js";
import type { RunState, StepState } from "./state.js";
import { chosenList, listsUnder } from "./tree.js";

/** Keeps what finished, and lines up again what did not, together with everything that waits for it. */
export function resume(machine: Machine, event: ResumeEvent): Objection | undefined {
  const { run, plan } = machine;
  if (event.from !== undefined && !flatten(plan.steps).some(({ id }) => id === event.from)) return "unknown-step";
  if (!isResumable(machine, event.from)) return "not-resumable";
  const top = { plan, prefix: "" };
  if (!reopenList(machine, plan.steps, top, event)) return "not-resumable";
  for (const step of plan.onFailure) supersede(machine, step, top);

  refreshProgress(machine);
  Object.assign(machine, emptyIndex());
  run.status = "running";
  run.startedAt ??= machine.world.now;
  run.resumes = (run.resumes ?? 0) + 1;
  run.forgiven = run.usage;
  run.result = run.fullResult = run.error = run.endedBy = run.finishedAt = undefined;
  postProgress(machine);
  return undefined;
}

/** A rejected or expired run stays so. A waiting one qualifies when another of its branches was interrupted. */
export function isResumable({ run, steps }: RunState, from?: string): boolean {
  if (run.status === "done") return from !== undefined;
  if (run.status === "waiting") return [...steps.values()].some(({ interrupted }) => interrupted);
  return run.status === "partial-failed" || run.status === "interrupted" || run.status === "cancelled";
}

/** Says whether anything in the list is still to run. */
function reopenList(machine: Machine, steps: Step[], place: Place, event: ResumeEvent): boolean {
  const unfinished = new Set<string>();
  for (const step of inDependencyOrder(steps)) {
    const key = place.prefix + step.id;
    const state = machine.steps.get(key);
    const isStale =
      step.needs.some((need) => unfinished.has(need)) ||
      event.changedGates.includes(key) ||
      (place.plan === machine.plan && step.id === event.from);
    if (state && isStale) restart(machine, step, place, state);
    if (!state || isStale || reopenStep(machine, step, place, state, event)) unfinished.add(step.id);
  }
  return unfinished.size > 0;
}

function reopenStep(machine: Machine, step: Step, place: Place, state: StepState, event: ResumeEvent): boolean {
  if (state.status === "waiting") return true;
  const lists = enteredLists(machine, step, place, state);
  if (!lists) {
    if (state.status !== "done") restart(machine, step, place, state);
    return state.status !== "done";
  }
  const reopened = lists.filter(([list, inside]) => reopenList(machine, list, inside, event));
  if (reopened.length === 0 && state.status === "done") return false;
  for (const [, inside] of step.kind === "workflow" ? lists : []) {
    for (const cleanup of inside.plan.onFailure) supersede(machine, cleanup, inside);
  }
  const { key, id, kind, round, attempt, feedback, count, chosen, inputs, stale } = state;
  const startedAt = machine.world.now;
  save(machine, {
    key,
    id,
    kind,
    round,
    attempt,
    feedback,
    count,
    chosen,
    inputs,
    stale,
    status: "running",
    startedAt,
  });
  return true;
}

/** The lists of a map, switch or child workflow that got as far as choosing them. */
function enteredLists(machine: Machine, step: Step, place: Place, state: StepState): [Step[], Place][] | undefined {
  if (step.kind === "switch") {
    const list = chosenList(step, state);
    return list && [[list, place]];
  }
  if (!machine.items.has(state.key) && !state.inputs) return undefined;
  return [...listsUnder(machine, step, place)].filter(([list, { plan }]) => list !== plan.onFailure);
}

/** A step that is tried again is still answering the feedback that it was given. */
function restart(machine: Machine, step: Step, place: Place, { key, feedback, previous, result }: StepState): void {
  supersede(machine, step, place);
  const next = machine.steps.get(key);
  if (!next) return;
  next.feedback = feedback;
  next.previous = feedback !== undefined && step.kind === "agent" ? (previous ?? result) : previous;
  if (step.kind === "repeat") next.loops = next.outputs = undefined;
}
