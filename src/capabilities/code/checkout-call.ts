import type { Gate } from "../../core/wait.js";
import type { CheckoutRun } from "../../workspace/git/checkout.js";
import type { GitAccess } from "../../workspace/git/git.js";
import type { Call } from "../built-in.js";

/** The run of a call that works on a checkout, and what git needs. */
export function checkoutOf({ run, step, services, context }: Call): { run: CheckoutRun; access: GitAccess } {
  const { checkout } = run;
  if (!checkout) throw new Error(`${step.call} needs a workflow with a \`checkout\``);
  return { run: { ...run, checkout }, access: { env: services.config.childEnv, signal: context.signal } };
}

/** The gates that have opened on a diff in this run, oldest first. */
export async function gatesWithDiffs({ run, services }: Call): Promise<Gate[]> {
  return (await services.store.gates({ run: run.id })).filter(({ diff }) => diff !== undefined);
}
