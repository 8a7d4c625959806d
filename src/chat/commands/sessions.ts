import { sessionSpace } from "../../steps/agent/history.js";
import { BINDINGS, boundWorkflow } from "../bindings.js";
import { liveRuns, mayStart } from "../intake/access.js";
import { unquote } from "../intake/arguments.js";
import type { Visit } from "../intake/visit.js";
import { lines } from "../markdown/span.js";
import { findPlan } from "./find-plan.js";
import { commandUsage } from "./usage.js";

/** `/wf bind NAME` */
export async function bindCommand(visit: Visit, line: string): Promise<void> {
  const { services, words, conversation, incoming } = visit;
  const current = await boundWorkflow(services.store, conversation);
  if (line === "") return visit.answer(lines(current && words.bound(current), commandUsage("bind", words)));
  if (current !== undefined && !mayUndo(visit, current)) return visit.answer(words.notYours(current));
  const plan = await findPlan(visit, unquote(line));
  if (!plan) return;
  const missing = services.engine.missing(plan).join("\n");
  if (missing !== "") {
    return visit.refuse({ refused: "not-configured", message: `${plan.name} cannot run yet: ${missing}` }, plan.name);
  }
  visit.records.push({ space: BINDINGS, key: conversation, value: plan.name });
  await visit.answer(lines(words.bound(plan.name), incoming.hearsOnlyReplies && words.onlyReplies));
}

/** `/wf unbind` */
export async function unbindCommand(visit: Visit): Promise<void> {
  const { services, words, conversation } = visit;
  const workflow = await boundWorkflow(services.store, conversation);
  if (workflow === undefined) return visit.answer(words.notBound);
  if (!mayUndo(visit, workflow)) return visit.answer(words.notYours(workflow));
  visit.records.push({ space: BINDINGS, key: conversation, value: undefined });
  await visit.answer(words.unbound(workflow));
}

/** `/wf reset [NAME]` */
export async function resetCommand(visit: Visit, line: string): Promise<void> {
  const { services, words, conversation } = visit;
  const name = unquote(line) || (await boundWorkflow(services.store, conversation));
  if (name === undefined) return visit.answer(lines(words.notBound, commandUsage("reset", words)));
  const plan = await findPlan(visit, name);
  if (!plan) return;
  // A turn in flight would write itself into the history that was just cleared.
  const [live] = await liveRuns(visit, 1, plan.name);
  if (live) return visit.answer(words.stillAnswering(live.id));
  await services.store.clearRecords(sessionSpace(plan.name, conversation));
  await visit.answer(words.wasReset(plan.name));
}

function mayUndo(visit: Visit, workflow: string): boolean {
  return visit.isAdmin || mayStart(visit, visit.services.catalog.find(workflow)?.plan);
}
