import { statSync } from "node:fs";
import { createMachine } from "../core/create-machine.js";
import type { ResumeEvent } from "../core/event.js";
import type { Machine } from "../core/machine.js";
import { resume } from "../core/resume.js";
import type { Run } from "../core/state.js";
import { hasPassed } from "../core/step-state.js";
import { statesIn } from "../core/tree.js";
import type { JsonObject, Plan } from "../definition/plan.js";
import type { Refusal } from "./command.js";
import type { Deps } from "./decisions.js";
import type { ResumePreview } from "./engine-port.js";
import { brokenWorkflow, refuse, unknownWorkflow } from "./refusal.js";
import type { StoredRun } from "./store-port.js";

export type Latest = NonNullable<ResumeEvent["latest"]>;

/** Whether a run's workflow has been edited since the run took its plan, which is `frozen`. */
export function wasEdited(
  { options, plans }: Deps,
  { run, planHash }: Pick<StoredRun, "run" | "planHash">,
  frozen: Plan,
): boolean {
  const entry = options.catalog.find(run.workflow);
  if (!entry?.plan || plans.freeze(entry.plan).planHash === planHash) return false;
  return !frozen.isMigrated || (statSync(entry.file, { throwIfNoEntry: false })?.mtimeMs ?? 0) > run.createdAt;
}

/** What the run needs to go on with today's file, or why it cannot. */
export async function latestFor({ options, plans }: Deps, { run, planHash }: StoredRun): Promise<Latest | Refusal> {
  const entry = options.catalog.find(run.workflow);
  if (!entry) return unknownWorkflow(run.workflow, undefined);
  if (!entry.plan) return brokenWorkflow(entry);
  const obstacle = obstacleTo(run, await plans.get(planHash), entry.plan);
  if (obstacle) {
    return refuse("not-resumable", `${run.id} cannot go on with the edited file: ${obstacle}. Start a new run.`, {
      run: run.id,
    });
  }
  const added = entry.plan.inputs.flatMap(({ name, default: value }): [string, JsonObject[string]][] =>
    value === undefined || Object.hasOwn(run.inputs, name) ? [] : [[name, value]],
  );
  return { plan: entry.plan, inputs: added.length > 0 ? Object.fromEntries(added) : undefined };
}

/** What a start settles cannot be settled again for a run that has begun. */
function obstacleTo(run: Run, before: Plan, edited: Plan): string | undefined {
  if (edited.mode !== before.mode) return "its mode has changed";
  if (JSON.stringify(edited.checkout) !== JSON.stringify(before.checkout)) return "its checkout has changed";
  for (const { name, type, required, default: fallback } of edited.inputs) {
    const earlier = before.inputs.find((one) => one.name === name);
    if (Object.hasOwn(run.inputs, name)) {
      if (earlier?.type !== type) return `the input "${name}" has another type now`;
    } else if (fallback === undefined ? required : earlier || ["file", "path", "repo"].includes(type)) {
      return `it needs the input "${name}", which this run was not given`;
    }
  }
  return undefined;
}

/** Makes the resume on a copy of the run that is never stored. */
export function tryResume(stored: StoredRun, before: Plan, event: ResumeEvent): Machine {
  const world = { now: Date.now(), newToken: () => "", executes: false, takeSlot: () => false, backoffMs: 0 };
  const machine = createMachine(before, structuredClone(stored), world);
  resume(machine, event);
  return machine;
}

export function previewOf(stored: StoredRun, before: Plan, event: ResumeEvent & { latest: Latest }): ResumePreview {
  const machine = tryResume(stored, before, event);
  const { plan } = event.latest;
  return plan.steps.map((step) => {
    const [state, ...inner] = machine.steps.has(step.id) ? statesIn(machine, [step], { plan, prefix: "" }) : [];
    const isKept = hasPassed(state) || state?.status === "waiting";
    const fate = isKept ? "kept" : inner.some(({ status }) => status === "done") ? "partly" : "runs";
    return { id: step.id, title: stored.steps.get(step.id)?.title, fate };
  });
}
