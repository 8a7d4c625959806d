import type { Run } from "../core/state.js";
import { flatten, type Plan } from "../definition/plan.js";
import { referencesIn } from "../definition/render.js";
import type { Amend } from "../engine/computations.js";
import type { Rehearsed } from "./describe-step.js";
import { rehearse } from "./rehearse.js";
import { namesOfKey } from "./step-names.js";
import { type Setting, surroundingsOf } from "./surroundings.js";

const HOLDERS = ["map", "switch", "repeat", "workflow"];

/** A placeholder cannot be compared with 500, though the real value can. So the step is shown, and not said to fail. */
const assumeMet: Amend = (computation, computed) => {
  if (computation.kind !== "condition" || !("error" in computed)) return computed;
  const needsARun = referencesIn(computation.expression).some(({ root }) =>
    ["steps", "item", "trigger"].includes(root),
  );
  return needsARun ? { value: true } : computed;
};

/** A rehearsal with nothing given: the steps as they would be carried out, then those that would fail or be left out. */
export async function dryRun(plan: Plan, run: Run, setting: Setting, timezone?: string): Promise<Rehearsed[]> {
  const path: Rehearsed[] = [];
  const { steps } = await rehearse(plan, run, { ...surroundingsOf(setting, path), amend: assumeMet }, timezone);
  const waves = [...new Set(path.map(({ wave }) => wave))];
  const numbers = new Map(waves.map((wave, index) => [wave, index + 1]));
  const reached = new Set(path.flatMap(({ id }) => namesOfKey(id)));
  const failed = [...steps.values()].filter(({ status }) => status === "failed");
  const unreached = flatten(plan.steps).filter(
    ({ id, kind }) => !HOLDERS.includes(kind) && !reached.has(id) && (steps.get(id)?.status ?? "skipped") === "skipped",
  );
  return [
    ...path.map((step) => ({ ...step, wave: numbers.get(step.wave) ?? 0, ending: undefined })),
    ...failed.map(({ key, kind, error }): Rehearsed => ({ id: key, kind, wave: 0, status: "failed", error })),
    ...unreached.map(({ id, kind }): Rehearsed => ({ id, kind, wave: 0, status: "skipped" })),
  ];
}
