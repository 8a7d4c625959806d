import { basename } from "node:path";
import type { WorkflowEntry } from "../../definition/catalog-port.js";
import { formatDiagnostics } from "../../definition/diagnostics.js";
import type { Plan } from "../../definition/plan.js";
import { nearest } from "../../definition/suggest.js";
import { brokenWorkflow, unknownWorkflow } from "../../engine/refusal.js";
import { nameForCommand } from "../command-names.js";
import { mayStart } from "../intake/access.js";
import type { Context } from "../intake/context.js";
import { lines, oneLine, type Rich } from "../markdown/span.js";

const LISTED_PROBLEMS = 20;

/** The plan of a workflow that the sender may start. Undefined when there is none; the sender has then been told. */
export async function findPlan(context: Context, name: string): Promise<Plan | undefined> {
  const { catalog } = context.services;
  const names = (): string[] => catalog.list().flatMap((entry) => (mayStart(context, entry.plan) ? [entry.name] : []));
  // People also type a name as the command menu spells it.
  const entry = catalog.find(name) ?? catalog.find(nameForCommand(name, names()) ?? name);
  if (!entry) {
    const shown = oneLine(name, 80);
    const likely = nearest(shown, names());
    await context.refuse(unknownWorkflow(shown, likely), shown, likely === undefined && context.words.seeList);
  } else if (!entry.plan) {
    await context.refuse(brokenWorkflow(entry), entry.name, problemsOf(context, entry));
  } else if (!mayStart(context, entry.plan)) {
    await context.answer(context.words.notYours(entry.name));
  } else {
    return entry.plan;
  }
  return undefined;
}

/** Only an admin is shown the file's folder and its lines. */
function problemsOf({ isAdmin, words }: Context, { diagnostics }: WorkflowEntry): Rich {
  const shown = diagnostics
    .slice(0, LISTED_PROBLEMS)
    .map((one) => (isAdmin ? one : { ...one, file: basename(one.file), excerpt: undefined }));
  const more = diagnostics.length - shown.length;
  return lines({ text: formatDiagnostics(shown), block: "" }, more > 0 && words.more(more));
}
