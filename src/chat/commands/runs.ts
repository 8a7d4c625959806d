import type { Run } from "../../core/state.js";
import { unknownRun } from "../../engine/refusal.js";
import { buttonFor, subjectForRun } from "../actions.js";
import { receiptOf } from "../delivery/receipt.js";
import { requeueRun } from "../delivery/undelivered.js";
import { isApproverOf, liveRuns, mayHandle, visibleRun, visibleRuns } from "../intake/access.js";
import { takeOptions, takeWord } from "../intake/arguments.js";
import type { Visit } from "../intake/visit.js";
import { bold, lines, oneLine, paragraphs } from "../markdown/span.js";
import { progressCard, runButtons, runLine } from "../present/progress-card.js";
import { momentOf, nameOf } from "../words/words.js";
import { commandUsage } from "./usage.js";

const LISTED_RUNS = 10;

/** `/wf status [RUN]`. A workflow's name stands for its newest run. */
export async function statusCommand(visit: Visit, line: string): Promise<void> {
  const { services, words } = visit;
  const [name] = takeWord(line);
  if (name === "") return listRuns(visit);
  const run = (await visibleRun(visit, name)) ?? (await visibleRuns(visit, { workflow: name, limit: 1 }))[0];
  const isVisible = run !== undefined || (await isApproverOf(visit, name));
  const view = isVisible && (await services.engine.view(run?.id ?? name, "outline"));
  if (!view) return refuseUnknown(visit, name);
  if (!run) return visit.answer(progressCard(view, words));

  const letters = (await services.store.outbox({ run: view.id })).filter(({ notice }) => notice.kind !== "progress");
  const failed = letters.filter(({ status }) => status === "failed");
  const pending = letters.filter(({ status }) => status === "pending");
  const delivery = lines(
    failed.length > 0 && `⚠️ ${words.undelivered(failed.length)}: ${oneLine(failed[0]?.error ?? "", 200)}`,
    pending.length > 0 && words.delivering(pending.length),
    letters.some((letter) => receiptOf(letter).possibleDuplicate) && words.mayHaveRepeated,
  );
  const buttons = await runButtons(services, view, words);
  if (failed.length > 0) buttons.push(buttonFor("resend", await subjectForRun(services, view.id), words));
  await visit.answer(paragraphs(progressCard(view, words), delivery), { buttons });
}

async function listRuns(visit: Visit): Promise<void> {
  const { services, words } = visit;
  const runs = await visibleRuns(visit, { limit: LISTED_RUNS });
  if (runs.length === 0) return visit.answer(words.noRuns);
  const rows = runs.map(async ({ id, status, createdAt }) => {
    const failed = (await services.store.outbox({ run: id, status: "failed" })).length;
    const trouble = failed > 0 ? words.undelivered(failed) : undefined;
    return runLine(id, status, words, momentOf(createdAt, services.config), trouble);
  });
  await visit.answer(lines(bold(words.recentRuns), ...(await Promise.all(rows))));
}

/** `/wf cancel [RUN]`. The run may be left out when only one is live here. */
export async function cancelCommand(visit: Visit, line: string): Promise<void> {
  const live = line === "" ? await liveRuns(visit, 2) : [];
  return cancel(visit, (live.length === 1 && live[0]?.id) || takeWord(line)[0]);
}

export async function cancel(visit: Visit, id: string): Promise<void> {
  const run = await ownRun(visit, id, "cancel");
  if (!run) return;
  const receipt = visit.words.cancelling(id);
  const answer = await visit.send({ type: "cancel", run: id, by: visit.actor }, !isAudience(visit, run) && receipt);
  return answer.refused ? visit.refuse(answer, id) : visit.notify(receipt);
}

/** `/wf resume RUN [from=STEP]` */
export function resumeCommand(visit: Visit, line: string): Promise<void> {
  const [id, rest] = takeWord(line);
  const [options, stray] = takeOptions(rest, ["from"]);
  return stray === "" ? resume(visit, id, options.get("from")) : visit.answer(commandUsage("resume", visit.words));
}

export async function resume(visit: Visit, id: string, from?: string): Promise<void> {
  const run = await ownRun(visit, id, "resume");
  if (!run) return;
  const { words, services, actor } = visit;
  const plan = services.catalog.find(run.workflow)?.plan;
  const getsCard = isAudience(visit, run) && plan?.mode === "steps" && !plan.quiet;
  const answer = await visit.send({ type: "resume", run: id, from, by: actor }, !getsCard && words.resumed(id));
  if (answer.refused) return visit.refuse(answer, id);
  visit.notify(words.resumed(id));
}

/** `/wf resend RUN` */
export async function resend(visit: Visit, id: string): Promise<void> {
  if (!(await ownRun(visit, id, "resend"))) return;
  const count = await requeueRun(visit.services, id);
  visit.delivery.scan();
  await visit.answer(visit.words.resent(count));
}

/** Allow or Deny, on an agent's request. */
export async function permit(visit: Visit, token: string, allow: boolean): Promise<void> {
  const { services, words, actor } = visit;
  const [card] = await services.store.outbox({ topic: `permission:${token}`, limit: 1 });
  const run = card?.run ?? "";
  if (!(await mayHandle(visit, run))) return visit.answer(words.notYours(run));
  const answer = await visit.send({ type: "permit", token, allow, by: actor });
  if (answer.refused) return visit.refuse(answer, run);
  visit.notify(words.permissionClosed(allow ? "allowed" : "denied", nameOf(actor)));
}

/** A run that the sender may act on here. Undefined when there is none; the sender has then been told. */
async function ownRun(visit: Visit, id: string, command: "cancel" | "resume" | "resend"): Promise<Run | undefined> {
  const run = await visibleRun(visit, id);
  if (id === "") await visit.answer(commandUsage(command, visit.words));
  else if (!run) await refuseUnknown(visit, id);
  else if (await mayHandle(visit, id)) return run;
  else await visit.answer(visit.words.notYours(run.workflow));
  return undefined;
}

function refuseUnknown(visit: Visit, id: string): Promise<void> {
  const shown = oneLine(id, 80);
  return visit.refuse(unknownRun(shown), shown);
}

const isAudience = ({ conversation }: Visit, { audience }: Run): boolean => audience.includes(conversation);
