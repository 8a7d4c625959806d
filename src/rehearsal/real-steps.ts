import { mkdirSync } from "node:fs";
import type { Run } from "../core/state.js";
import type { Outcome, StepTask } from "../core/task.js";
import type { Plan } from "../definition/plan.js";
import type { Executors, TaskContext } from "../engine/executor-port.js";
import { bindStart } from "../engine/start-inputs.js";
import { contentHash } from "../system/content-hash.js";
import { MAX_TIMER_MS } from "../system/timer-limit.js";
import { writeInside } from "../workspace/writing.js";
import { namesOfKey } from "./step-names.js";
import type { Setting } from "./surroundings.js";

/** Readies the scratch workspace, with the files that the inputs name. Their paths start at the test file. */
export function prepareWorkspace(run: Run, plan: Plan, cwd: string): void {
  const { inputs, readable, attachments, problems } = bindStart(plan.inputs, {
    inputs: run.inputs,
    cwd,
    trusted: true,
  });
  if (problems[0]) throw new Error(problems[0].message);
  Object.assign(run, { inputs, readable });
  mkdirSync(run.workspace, { recursive: true });
  for (const [path, bytes] of attachments) writeInside(run, path, bytes);
}

/** Carries out the listed steps, and all file work. Any other step leaves its `out` file, for a real one to read. */
export function realSteps(names: string[], executors: Executors): NonNullable<Setting["stage"]> {
  return async (task, pretended, isGiven): Promise<Outcome> => {
    const isReal = task.kind !== "step" || namesOfKey(task.key).some((name) => names.includes(name));
    if (isReal && !isGiven) return executors.perform(task, unattended(task.kind === "step" ? task : undefined));
    if (pretended.ok && pretended.out) writeInside(task.run, pretended.out, pretended.result ?? "");
    return pretended;
  };
}

/** Nobody watches a test, so a request for a tool is denied, and a question goes unanswered. */
function unattended(task: StepTask | undefined): TaskContext {
  return {
    signal: task ? AbortSignal.timeout(Math.min(task.step.timeoutMs, MAX_TIMER_MS)) : new AbortController().signal,
    budget: { spend() {}, isUsedUp: () => false },
    untimed: (waiting) => waiting,
    emit() {},
    keep: (name, bytes) => ({ name, hash: contentHash(bytes), size: bytes.length }),
    askPermission: async () => false,
    askPerson: async () => undefined,
    told: () => [],
    declineMessages() {},
  };
}
