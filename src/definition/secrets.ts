import { flatten, type Plan, type Step } from "./plan.js";
import { referencesIn } from "./render.js";

/** The variables of `.env` that a step is given. */
export function secretsOf(step: Step): string[] {
  if (step.kind === "script" || step.kind === "agent") return step.secrets ?? [];
  if (step.kind !== "capability") return [];
  return referencesIn(step.with).flatMap(({ root, path: [name] }) => (root === "secret" && name) || []);
}

/** Those of all its steps, and of its children's. */
export function secretsNamedIn(root: Plan): string[] {
  const plans = [root, ...Object.values(root.children)];
  return [...new Set(plans.flatMap(({ steps, onFailure }) => flatten([...steps, ...onFailure]).flatMap(secretsOf)))];
}
