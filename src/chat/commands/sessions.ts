import { sessionSpace } from "../../steps/agent/history.js";
import { BINDINGS, boundWorkflow } from "../bindings.js";
import { liveRuns, mayStart } from "../intake/access.js";
import { unquote } from "../intake/arguments.js";
import type { Context } from "../intake/context.js";
import { lines } from "../markdown/span.js";
import { findPlan } from "./find-plan.js";
import { commandUsage } from "./usage.js";

/** `/wf bind NAME` */
export async function bindCommand(context: Context, line: string): Promise<void> {
  const { services, words, conversation, incoming } = context;
  const current = await boundWorkflow(services.store, conversation);
  if (line === "") return context.answer(lines(current && words.bound(current), commandUsage("bind", words)));
  if (current !== undefined && !mayUndo(context, current)) return context.answer(words.notYours(current));
  const plan = await findPlan(context, unquote(line));
  if (!plan) return;
  const missing = services.engine.missing(plan).join("\n");
  if (missing !== "") {
    return context.refuse({ refused: "not-configured", message: `${plan.name} cannot run yet: ${missing}` }, plan.name);
  }
  context.records.push({ space: BINDINGS, key: conversation, value: plan.name });
  await context.answer(lines(words.bound(plan.name), incoming.hearsOnlyReplies && words.onlyReplies));
}

/** `/wf unbind` */
export async function unbindCommand(context: Context): Promise<void> {
  const { services, words, conversation } = context;
  const workflow = await boundWorkflow(services.store, conversation);
  if (workflow === undefined) return context.answer(words.notBound);
  if (!mayUndo(context, workflow)) return context.answer(words.notYours(workflow));
  context.records.push({ space: BINDINGS, key: conversation, value: undefined });
  await context.answer(words.unbound(workflow));
}

/** `/wf reset [NAME]` */
export async function resetCommand(context: Context, line: string): Promise<void> {
  const { services, words, conversation } = context;
  const name = unquote(line) || (await boundWorkflow(services.store, conversation));
  if (name === undefined) return context.answer(lines(words.notBound, commandUsage("reset", words)));
  const plan = await findPlan(context, name);
  if (!plan) return;
  // A turn in flight would write itself into the history that was just cleared.
  const [live] = await liveRuns(context, 1, plan.name);
  if (live) return context.answer(words.stillAnswering(live.id));
  await services.store.clearRecords(sessionSpace(plan.name, conversation));
  await context.answer(words.wasReset(plan.name));
}

function mayUndo(context: Context, workflow: string): boolean {
  return context.isAdmin || mayStart(context, context.services.catalog.find(workflow)?.plan);
}
