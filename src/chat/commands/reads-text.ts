import type { Plan } from "../../definition/plan.js";

/** Whether the words that start a workflow, besides its inputs, have a part in its work or in a child's. */
export function readsText(plan: Plan): boolean {
  if (plan.mode === "session") return true;
  const uses = [plan, ...Object.values(plan.children)].map(({ steps, guidance, result }) => [steps, guidance, result]);
  return /"root":"trigger","path":\["text"|WF_TRIGGER_TEXT/.test(JSON.stringify(uses));
}
