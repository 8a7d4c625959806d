import { BUILT_INS } from "../../src/capabilities/table.js";
import { flatten, type Plan, REPO_FIELDS } from "../../src/definition/plan.js";
import { TRIGGER_FIELDS } from "../../src/definition/references.js";
import { outputsOf } from "../../src/definition/step-kinds/table.js";

/** What can stand between double braces somewhere in a workflow, for an editor to offer. */
export function referencesOf(plan: Plan): string[] {
  const steps = flatten([...plan.steps, ...plan.onFailure]);
  const known = { children: plan.children, capabilities: BUILT_INS };
  return [
    ...plan.inputs.map(({ name }) => `input.${name}`),
    ...steps.flatMap((step) =>
      ["result", ...Object.keys(outputsOf(step, known) ?? {}), "status"].map((field) => `steps.${step.id}.${field}`),
    ),
    ...Object.keys(plan.config).map((name) => `config.${name}`),
    ...TRIGGER_FIELDS.map((field) => `trigger.${field}`),
    ...(plan.checkout ? REPO_FIELDS.map((field) => `repo.${field}`) : []),
    ...(steps.some(({ kind }) => kind === "map") ? ["item"] : []),
    "run.id",
    "run.key",
  ];
}
