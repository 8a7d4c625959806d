import type { Plan } from "../definition/plan.js";
import { noChanges, type World } from "./event.js";
import { emptyIndex, failureOf, type Machine, trackFailure } from "./machine.js";
import { addWriter } from "./out-files.js";
import { RULES } from "./rules.js";
import { markOf } from "./status-log.js";
import type { RunState } from "./step-state.js";
import { outOf } from "./step-state.js";

export function createMachine(plan: Plan, { run, steps, items }: RunState, world: World): Machine {
  const machine: Machine = {
    run,
    steps,
    items,
    plan,
    rules: RULES,
    world,
    changes: noChanges(),
    failures: new Map(),
    writers: new Map(),
    resultLength: 0,
    logged: { run: run.status, steps: new Map() },
    ...emptyIndex(),
  };
  for (const state of steps.values()) {
    machine.logged.steps.set(state.key, markOf(state));
    if (!RULES.steps[state.kind].container) machine.resultLength += state.result?.length ?? 0;
    const out = outOf(state);
    if (out !== undefined) addWriter(machine, out, state.key);
  }
  // As they happened, which is how a run that was never reloaded lists them. The store gives item 1207 before item 7.
  const failed = [...steps.values()].filter(failureOf);
  failed.sort(
    (one, other) =>
      (one.finishedAt ?? 0) - (other.finishedAt ?? 0) || one.key.localeCompare(other.key, "en", { numeric: true }),
  );
  for (const state of failed) trackFailure(machine, state);
  return machine;
}
