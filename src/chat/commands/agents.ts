import type { Run } from "../../core/state.js";
import type { PermissionChoice } from "../../core/wait.js";
import type { Refusal } from "../../engine/command.js";
import { mayHoldAgent } from "../../operations/run-view.js";
import { receiptOf } from "../delivery/receipt.js";
import { takeOptions, takeWord } from "../intake/arguments.js";
import type { Context } from "../intake/context.js";
import type { Incoming } from "../platform-port.js";
import { nameOf } from "../words/words.js";
import { type ChatCommand, RUN } from "./command.js";
import { commandUsage } from "./usage.js";

type Message = Extract<Incoming, { kind: "message" }>;

/** A reply is looked for among the messages of this many of a conversation's newest runs. */
const SEARCHED_RUNS = 20;
/** For so long after a run's end, a reply to its card was probably meant for its agent. */
const LATE_MS = 2 * 60_000;

export const tellCommand: ChatCommand = {
  name: "tell",
  about: { en: "say something to an agent at work", zh: "对工作中的智能体说话" },
  parameters: [
    RUN,
    { name: "text", about: { en: "What to say", zh: "要说的话" }, as: "remark", placeholder: "TEXT", required: true },
    { name: "step", about: { en: "Which step, if several are running", zh: "有多个步骤在运行时指定" }, as: "pair" },
  ],
  async run(context, line) {
    const [run, rest] = takeWord(line);
    const [options, text] = takeOptions(rest, ["step"]);
    if (text === "") return context.answer(commandUsage(tellCommand, context.words));
    return tell(context, context.excerpt(run, 80), text, options.get("step"));
  },
};

/** What to do with a message that is meant for an agent at work. Undefined for any other. */
export async function forAgent(context: Context, message: Message): Promise<(() => Promise<void>) | undefined> {
  const { text, replyTo, attachments } = message;
  if (!context.isAllowed) return undefined;
  const isToBot =
    message.addressed || context.conversation === context.privateConversation || message.repliedText !== undefined;
  const meant =
    (replyTo !== undefined && (await repliedTo(context, replyTo))) || (isToBot && (await awaitedAnswer(context)));
  if (!meant) return undefined;
  // A voice note has become its transcript by now.
  if (attachments.some(({ transcript }) => transcript === undefined))
    return () => context.answer(context.words.toldOnlyText);
  return () => ("token" in meant ? reply(context, meant.token, text) : tell(context, meant.run, text));
}

/** The question or the run whose card this is. */
async function repliedTo(context: Context, id: string): Promise<{ token: string } | { run: string } | undefined> {
  const { operations, conversation, delivery } = context;
  const isRecent = ({ finishedAt = Date.now() }: Run): boolean => Date.now() - finishedAt < LATE_MS;
  const live = await operations.runs({ conversation, statuses: ["running"], limit: SEARCHED_RUNS });
  const newest = (await operations.runs({ conversation, limit: SEARCHED_RUNS })).filter(isRecent);
  // A scheduled run has no conversation of its own, and reports to the admins.
  const unasked = context.isAdmin ? await operations.runs({ statuses: ["running"], limit: SEARCHED_RUNS }) : [];
  const runs = new Set([...live, ...newest, ...unasked].map((run) => run.id));
  if (runs.size > 0) await delivery.whenSettled(conversation);
  for (const run of runs) {
    const entries = (await operations.deliveries(run)) ?? [];
    const card = entries.find(
      (entry) => entry.conversation === conversation && receiptOf(entry).card?.id === id,
    )?.notice;
    if (card?.kind === "question") return { token: card.question.token };
    // A reply to a session's answer is its next message, even while that answer is being written.
    if (card?.kind !== "progress" || card.draft !== undefined) continue;
    const steps = (await operations.view(run, "outline"))?.steps ?? [];
    return steps.some(mayHoldAgent) ? { run } : undefined;
  }
  return undefined;
}

/**
 * In a session, what its person says next answers its question: as a new turn it would queue behind the one that
 * waits for it. A terminal has no replies, so there any question is answered so.
 */
async function awaitedAnswer({
  operations,
  services,
  conversation,
  sender,
}: Context): Promise<{ token: string } | undefined> {
  const runs = await operations.runs({ conversation, statuses: ["running"], limit: SEARCHED_RUNS });
  for (const { id, workflow, trigger } of runs.toReversed()) {
    const isSession = services.catalog.find(workflow)?.plan?.mode === "session";
    if (trigger.user?.id !== sender.id || !(isSession || sender.operator)) continue;
    const question = (await operations.view(id, "outline"))?.waits.find(({ kind }) => kind === "question");
    if (question) return { token: question.token };
  }
  return undefined;
}

async function tell(context: Context, run: string, text: string, step?: string): Promise<void> {
  const { told } = context.words;
  const answer = await context.send({ type: "tell", run, text, step }, told);
  return answer.refused ? refuse(context, answer, run) : context.notify(told);
}

/** The question's card then shows the answer, so there is no receipt. */
async function reply(context: Context, token: string, given: string | number): Promise<void> {
  const answer = await context.send({ type: "reply", token, answer: given });
  return answer.refused ? refuse(context, answer, answer.run ?? "") : context.notify(context.words.answerPassedOn);
}

/** A button of a question: its token, a dot, and the index of the option. */
export function choose(context: Context, subject: string): Promise<void> {
  const [token = "", index] = subject.split(".");
  return reply(context, token, Number(index));
}

export async function permit(context: Context, token: string, choice: PermissionChoice): Promise<void> {
  const answer = await context.send({
    type: "permit",
    token,
    allow: choice !== "deny",
    forRun: choice === "allow-run",
  });
  if (answer.refused) return context.refuse(answer, answer.run ?? "");
  context.notify(context.words.permissionClosed(choice, nameOf(context.actor)));
}

function refuse(context: Context, refusal: Refusal, run: string): Promise<void> {
  return refusal.refused === "not-allowed"
    ? context.answer(context.words.notYoursToTell)
    : context.refuse(refusal, run);
}
