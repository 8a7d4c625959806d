import type { Plan } from "../definition/plan.js";
import { noChanges, type World } from "./event.js";
import { emptyIndex, type Machine, trackFailure } from "./machine.js";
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
    trackFailure(machine, state);
    machine.logged.steps.set(state.key, markOf(state));
    if (!RULES.steps[state.kind].container) machine.resultLength += state.result?.length ?? 0;
    const out = outOf(state);
    if (out !== undefined) addWriter(machine, out, state.key);
  }
  return machine;
}
