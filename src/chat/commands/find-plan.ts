import type { Diagnostic } from "../../definition/catalog-port.js";
import { formatDiagnostics } from "../../definition/diagnostics.js";
import type { Plan } from "../../definition/plan.js";
import { brokenWorkflow } from "../../engine/refusal.js";
import { nameForCommand } from "../command-names.js";
import type { Context } from "../intake/context.js";
import { lines, type Rich } from "../markdown/span.js";

const LISTED_PROBLEMS = 20;

/** The plan of a workflow that the sender may start. Undefined when there is none; the sender has then been told. */
export async function findPlan(context: Context, typed: string): Promise<Plan | undefined> {
  const { operations, words } = context;
  const name = context.services.catalog.find(typed) ? typed : await asInMenu(context, typed);
  const entry = await operations.workflow(name);
  if ("refused" in entry) {
    await context.refuse(entry, name, entry.refused === "unknown-workflow" && !entry.nearest && words.seeList);
    return undefined;
  }
  if (!entry.plan) await context.refuse(brokenWorkflow(entry), entry.name, problemsText(context, entry.diagnostics));
  return entry.plan;
}

/** People also type a name as the command menu spells it. */
async function asInMenu(context: Context, typed: string): Promise<string> {
  const names = (await context.operations.workflows()).map(({ name }) => name);
  return nameForCommand(typed, names) ?? context.excerpt(typed, 80);
}

function problemsText({ words }: Context, diagnostics: Diagnostic[]): Rich {
  const more = diagnostics.length - LISTED_PROBLEMS;
  const text = formatDiagnostics(diagnostics.slice(0, LISTED_PROBLEMS));
  return lines({ text, block: "" }, more > 0 && words.more(more));
}
