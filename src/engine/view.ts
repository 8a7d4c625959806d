import { failureOf } from "../core/machine.js";
import { hasEnded } from "../core/state.js";
import type { RunState, StepState } from "../core/step-state.js";
import { chosenList } from "../core/tree.js";
import type { Gate, Wait } from "../core/wait.js";
import { listsIn, type Plan, type Step } from "../definition/plan.js";
import type { RunView, StepView } from "./engine-port.js";

export function viewOf({ run, steps: states }: RunState, plan: Plan, open: Wait[]): RunView {
  const steps: StepView[] = [];
  const hasBegun = (list: Step[]): boolean =>
    list.some(({ id }) => (states.get(id)?.status ?? "pending") !== "pending");
  const add = (list: Step[], isUnreached: boolean, phase?: string): void => {
    for (const step of list) {
      const state = states.get(step.id);
      const view = stepView(step, state, isUnreached, step.phase ?? phase);
      steps.push(view);
      if (step.kind === "gate") {
        for (const inner of listsIn(step)) if (hasBegun(inner)) add(inner, isUnreached, view.phase);
      }
      if (step.kind !== "switch") continue;
      const chosen = state?.kind === "switch" ? chosenList(step, state) : undefined;
      const isDecided = chosen !== undefined || view.status === "skipped" || view.status === "failed";
      for (const inner of listsIn(step)) add(inner, isUnreached || (isDecided && inner !== chosen), view.phase);
    }
  };
  add(plan.steps, hasEnded(run.status));
  if (hasBegun(plan.onFailure)) {
    add(plan.onFailure, hasEnded(run.status));
  }
  const failures = [...states.values()].flatMap((state) => failureOf(state) ?? []);
  failures.sort(
    (one, other) => one.step.localeCompare(other.step) || one.key.localeCompare(other.key, "en", { numeric: true }),
  );
  const gates = open.filter((wait) => wait.kind === "gate");
  const waits = open.filter((wait) => wait.kind !== "gate");
  return { ...run, result: run.result ?? null, steps, failures, gates, waits, phases: plan.phases };
}

function stepView(
  { id, kind, title }: Step,
  state: StepState | undefined,
  isUnreached: boolean,
  phase?: string,
): StepView {
  const status = state?.status ?? "pending";
  const otherWaits = state?.waits?.filter((wait) => wait.kind !== "gate");
  return {
    key: id,
    id,
    kind,
    // Until a step is reached, its references have no values.
    title: title?.map((part) => (typeof part === "string" ? part : "…")).join(""),
    round: 1,
    attempt: 0,
    ...(state && withoutBookkeeping(state)),
    // A gate may show megabytes. An open one is among the run's `gates`, and a closed one is read by its token.
    gate: state && "gate" in state && state.gate ? withoutText(state.gate) : undefined,
    waits: otherWaits?.length ? otherWaits : undefined,
    phase,
    status: status === "pending" && isUnreached ? "skipped" : status,
    result: state?.result ?? null,
    outputs: state?.outputs ?? {},
    error: state?.error ?? null,
  };
}

/** Thousands of digests would swell every answer about the run, and tell a reader nothing. */
function withoutBookkeeping(state: StepState): StepState {
  return "toRemember" in state ? { ...state, toRemember: undefined } : state;
}

const withoutText = ({ summary, parts, ...gate }: Gate): StepView["gate"] => gate;
