import type { Run } from "../../core/state.js";
import { unknownRun } from "../../engine/refusal.js";
import type { RunAction } from "../../operations/run-view.js";
import { buttonFor, subjectForRun } from "../actions.js";
import { assistantOf } from "../assistant/listener.js";
import { receiptOf } from "../delivery/receipt.js";
import { takeWord } from "../intake/arguments.js";
import type { Context } from "../intake/context.js";
import { bold, lines, oneLine, paragraphs } from "../markdown/span.js";
import { runName } from "../present/names.js";
import { progressCard, runLine } from "../present/progress-card.js";
import { momentOf } from "../words/words.js";
import { type ChatCommand, OPTIONAL_RUN, RUN } from "./command.js";
import { commandUsage } from "./usage.js";

const SEARCHED_RUNS = 500;
const LISTED_RUNS = 10;

export const statusCommand: ChatCommand = {
  name: "status",
  about: { en: "recent runs, or one run", zh: "查看最近的运行或某一次运行" },
  parameters: [OPTIONAL_RUN],
  run: (context, line) => (line === "" ? listRuns(context) : showRun(context, takeWord(line)[0])),
};

export const cancelCommand: ChatCommand = {
  name: "cancel",
  about: { en: "stop a run", zh: "停止运行" },
  parameters: [OPTIONAL_RUN],
  async run(context, line) {
    // The run may be left out when only one is live here.
    const live = line === "" ? await liveRuns(context, 2) : [];
    const id = (live.length === 1 && live[0]?.id) || takeWord(line)[0];
    return id === "" ? context.answer(commandUsage(cancelCommand, context.words)) : cancel(context, id);
  },
};

export const resendCommand: ChatCommand = {
  name: "resend",
  about: { en: "send a run's undelivered messages again", zh: "重发未送达的消息" },
  parameters: [RUN],
  run: (context, line) =>
    line === "" ? context.answer(commandUsage(resendCommand, context.words)) : resend(context, takeWord(line)[0]),
};

/** A workflow's name stands for its newest run. */
async function showRun(context: Context, name: string): Promise<void> {
  const { services, operations, words } = context;
  const run = (await operations.run(name)) ?? (await operations.runs({ workflow: name, limit: 1 }))[0];
  const view = run && (await operations.view(run.id, "outline"));
  if (!view) return refuseUnknown(context, name);

  const outbox = ((await operations.deliveries(view.id)) ?? []).filter(({ notice }) => notice.kind !== "progress");
  const failed = outbox.filter(({ status }) => status === "failed");
  const pending = outbox.filter(({ status }) => status === "pending");
  const delivery = lines(
    failed.length > 0 && `⚠️ ${words.undelivered(failed.length)}: ${oneLine(failed[0]?.error ?? "", 200)}`,
    pending.length > 0 && words.delivering(pending.length),
    outbox.some((message) => receiptOf(message).possibleDuplicate) && words.mayHaveRepeated,
  );
  const subject = await subjectForRun(services, view.id);
  const buttons = view.actions.filter(hasButton).map((action) => buttonFor(action, subject, words));
  await context.answer(paragraphs(progressCard(view, services.config), delivery), { buttons });
}

/** A rerun needs the name of a step, and Resume offers an edited file once it has said what that would run. */
const hasButton = (action: RunAction): action is "cancel" | "resume" | "resend" =>
  action === "cancel" || action === "resume" || action === "resend";

async function listRuns(context: Context): Promise<void> {
  const { services, operations, words } = context;
  // Each answer of the assistant is a run, and those would crowd out all others.
  const assistant = await assistantOf(context);
  const latest = await operations.runs({ limit: assistant === undefined ? LISTED_RUNS : SEARCHED_RUNS });
  const runs = latest
    .filter(({ workflow, status }) => workflow !== assistant || status !== "done")
    .slice(0, LISTED_RUNS);
  if (runs.length === 0) return context.answer(words.noRuns);
  const rows = runs.map(async (run) => {
    const { id, createdAt } = run;
    const failed = (await operations.deliveries(id, "failed"))?.length;
    const trouble = failed ? words.undelivered(failed) : undefined;
    // By its id, which is what a command takes.
    return runLine({ ...run, title: undefined }, words, momentOf(createdAt, services.config), trouble);
  });
  await context.answer(lines(bold(words.recentRuns), ...(await Promise.all(rows))));
}

export async function cancel(context: Context, id: string): Promise<void> {
  const run = await context.operations.run(id);
  if (!run) return refuseUnknown(context, id);
  const receipt = context.words.cancelling(runName(run));
  const answer = await context.send({ type: "cancel", run: id }, !isAudience(context, run) && receipt);
  return answer.refused ? context.refuse(answer, id) : context.notify(receipt);
}

export async function resend(context: Context, id: string): Promise<void> {
  if (!(await context.operations.run(id))) return refuseUnknown(context, id);
  const answer = await context.operations.resend(id);
  return "refused" in answer ? context.refuse(answer, id) : context.answer(context.words.resent(answer.queued));
}

/** The runs of this conversation that have not ended, newest first. */
export function liveRuns({ operations, conversation }: Context, limit: number, workflow?: string): Promise<Run[]> {
  return operations.runs({ conversation, workflow, statuses: ["queued", "running", "waiting"], limit });
}

export function refuseUnknown(context: Context, id: string): Promise<void> {
  const shown = context.excerpt(id, 80);
  return context.refuse(unknownRun(shown), shown);
}

export const isAudience = ({ conversation }: Context, { audience }: Run): boolean => audience.includes(conversation);
