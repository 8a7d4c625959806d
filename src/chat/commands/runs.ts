import type { Run } from "../../core/state.js";
import { unknownRun } from "../../engine/refusal.js";
import { buttonFor, subjectForRun } from "../actions.js";
import { receiptOf } from "../delivery/receipt.js";
import { requeueRun } from "../delivery/undelivered.js";
import { isApproverOf, liveRuns, mayHandle, visibleRun, visibleRuns } from "../intake/access.js";
import { takeOptions, takeWord } from "../intake/arguments.js";
import type { Context } from "../intake/context.js";
import { bold, lines, oneLine, paragraphs } from "../markdown/span.js";
import { progressCard, runButtons, runLine } from "../present/progress-card.js";
import { momentOf, nameOf } from "../words/words.js";
import { commandUsage } from "./usage.js";

const LISTED_RUNS = 10;

/** `/wf status [RUN]`. A workflow's name stands for its newest run. */
export async function statusCommand(context: Context, line: string): Promise<void> {
  const { services, words } = context;
  const [name] = takeWord(line);
  if (name === "") return listRuns(context);
  const run = (await visibleRun(context, name)) ?? (await visibleRuns(context, { workflow: name, limit: 1 }))[0];
  const isVisible = run !== undefined || (await isApproverOf(context, name));
  const view = isVisible && (await services.engine.view(run?.id ?? name, "outline"));
  if (!view) return refuseUnknown(context, name);
  if (!run) return context.answer(progressCard(view, words));

  const outbox = (await services.store.outbox({ run: view.id })).filter(({ notice }) => notice.kind !== "progress");
  const failed = outbox.filter(({ status }) => status === "failed");
  const pending = outbox.filter(({ status }) => status === "pending");
  const delivery = lines(
    failed.length > 0 && `⚠️ ${words.undelivered(failed.length)}: ${oneLine(failed[0]?.error ?? "", 200)}`,
    pending.length > 0 && words.delivering(pending.length),
    outbox.some((outboxMessage) => receiptOf(outboxMessage).possibleDuplicate) && words.mayHaveRepeated,
  );
  const buttons = await runButtons(services, view, words);
  if (failed.length > 0) buttons.push(buttonFor("resend", await subjectForRun(services, view.id), words));
  await context.answer(paragraphs(progressCard(view, words), delivery), { buttons });
}

async function listRuns(context: Context): Promise<void> {
  const { services, words } = context;
  const runs = await visibleRuns(context, { limit: LISTED_RUNS });
  if (runs.length === 0) return context.answer(words.noRuns);
  const rows = runs.map(async ({ id, status, createdAt }) => {
    const failed = (await services.store.outbox({ run: id, status: "failed" })).length;
    const trouble = failed > 0 ? words.undelivered(failed) : undefined;
    return runLine(id, status, words, momentOf(createdAt, services.config), trouble);
  });
  await context.answer(lines(bold(words.recentRuns), ...(await Promise.all(rows))));
}

/** `/wf cancel [RUN]`. The run may be left out when only one is live here. */
export async function cancelCommand(context: Context, line: string): Promise<void> {
  const live = line === "" ? await liveRuns(context, 2) : [];
  return cancel(context, (live.length === 1 && live[0]?.id) || takeWord(line)[0]);
}

export async function cancel(context: Context, id: string): Promise<void> {
  const run = await ownRun(context, id, "cancel");
  if (!run) return;
  const receipt = context.words.cancelling(id);
  const answer = await context.send(
    { type: "cancel", run: id, by: context.actor },
    !isAudience(context, run) && receipt,
  );
  return answer.refused ? context.refuse(answer, id) : context.notify(receipt);
}

/** `/wf resume RUN [from=STEP]` */
export function resumeCommand(context: Context, line: string): Promise<void> {
  const [id, rest] = takeWord(line);
  const [options, stray] = takeOptions(rest, ["from"]);
  return stray === ""
    ? resume(context, id, options.get("from"))
    : context.answer(commandUsage("resume", context.words));
}

export async function resume(context: Context, id: string, from?: string): Promise<void> {
  const run = await ownRun(context, id, "resume");
  if (!run) return;
  const { words, services, actor } = context;
  const plan = services.catalog.find(run.workflow)?.plan;
  const getsCard = isAudience(context, run) && plan?.mode === "steps" && !plan.quiet;
  const answer = await context.send({ type: "resume", run: id, from, by: actor }, !getsCard && words.resumed(id));
  if (answer.refused) return context.refuse(answer, id);
  context.notify(words.resumed(id));
}

/** `/wf resend RUN` */
export async function resend(context: Context, id: string): Promise<void> {
  if (!(await ownRun(context, id, "resend"))) return;
  const count = await requeueRun(context.services, id);
  context.delivery.scan();
  await context.answer(context.words.resent(count));
}

/** Allow or Deny, on an agent's request. */
export async function permit(context: Context, token: string, allow: boolean): Promise<void> {
  const { services, words, actor } = context;
  const [card] = await services.store.outbox({ topic: `permission:${token}`, limit: 1 });
  const run = card?.run ?? "";
  if (!(await mayHandle(context, run))) return context.answer(words.notYours(run));
  const answer = await context.send({ type: "permit", token, allow, by: actor });
  if (answer.refused) return context.refuse(answer, run);
  context.notify(words.permissionClosed(allow ? "allowed" : "denied", nameOf(actor)));
}

/** A run that the sender may act on here. Undefined when there is none; the sender has then been told. */
async function ownRun(context: Context, id: string, command: "cancel" | "resume" | "resend"): Promise<Run | undefined> {
  const run = await visibleRun(context, id);
  if (id === "") await context.answer(commandUsage(command, context.words));
  else if (!run) await refuseUnknown(context, id);
  else if (await mayHandle(context, id)) return run;
  else await context.answer(context.words.notYours(run.workflow));
  return undefined;
}

function refuseUnknown(context: Context, id: string): Promise<void> {
  const shown = oneLine(id, 80);
  return context.refuse(unknownRun(shown), shown);
}

const isAudience = ({ conversation }: Context, { audience }: Run): boolean => audience.includes(conversation);
