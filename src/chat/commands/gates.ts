import { waitTopic } from "../../core/notice.js";
import { countedRound } from "../../core/step-state.js";
import type { Gate, GateAction } from "../../core/wait.js";
import type { Choice } from "../../definition/plan.js";
import type { DecideCommand } from "../../engine/command.js";
import { unknownRun } from "../../engine/refusal.js";
import type { OutboxEntry } from "../../operations/run-queries.js";
import { actionOf } from "../actions.js";
import { answerTyped } from "../answers/answer.js";
import { receiptOf } from "../delivery/receipt.js";
import { takeOptions, takeWord } from "../intake/arguments.js";
import { type Context, callerOf } from "../intake/context.js";
import { keepQuestion, prompt } from "../intake/questions.js";
import { bold, code, lines, oneLine, type Rich } from "../markdown/span.js";
import { itemIn } from "../present/names.js";
import { dotted } from "../present/progress-card.js";
import { nameOf } from "../words/words.js";
import { type ChatCommand, type Parameter, RUN, type Translated } from "./command.js";
import { commandUsage, typed } from "./usage.js";

const OPTIONS = ["gate", "round", "override"];
const MAX_OPEN_GATES = 5000;
const LISTED_GATES = 20;
const REPOSTED_CARDS = 5;

export const FEEDBACK_FIELD = "feedback";

const GATE: Parameter = {
  name: "gate",
  about: { en: "Which gate, if several are open", zh: "有多个审批时指定" },
  as: "pair",
};
const NOTE: Parameter = { name: "note", about: { en: "A note for the record", zh: "备注" }, as: "remark" };

export const approveCommand = decisionCommand("approve", { en: "approve a gate", zh: "批准" }, NOTE);
export const reviseCommand = decisionCommand(
  "revise",
  { en: "send the work back with feedback", zh: "附上意见退回修改" },
  { name: "feedback", about: { en: "What to change", zh: "修改意见" }, as: "remark", placeholder: "FEEDBACK" },
);
export const rejectCommand = decisionCommand(
  "reject",
  { en: "reject the work at a gate", zh: "拒绝" },
  { ...NOTE, placeholder: "REASON" },
);

export const answerCommand: ChatCommand = {
  name: "answer",
  about: { en: "answer a run's question, or edit what a gate shows", zh: "回答运行提出的问题，或编辑待审批的内容" },
  parameters: [
    RUN,
    {
      name: "values",
      about: { en: 'As name=value name="two words"', zh: '如 name=value name="两个 词"' },
      as: "text",
      placeholder: "name=value …",
    },
    GATE,
    { name: "file", about: { en: "A file that it asks for", zh: "它需要的文件" }, as: "file" },
  ],
  async run(context, line) {
    const found = await typedGate(context, "answer", line, commandUsage(answerCommand, context.words));
    if (found) await answerTyped(context, found.token, found.rest, { isCommand: true, override: found.override });
  },
};

export const gatesCommand: ChatCommand = {
  name: "gates",
  about: { en: "what is waiting for you to approve or answer", zh: "查看等你审批或回答的事项" },
  parameters: [],
  run: showGates,
};

function decisionCommand(choice: Choice, about: Translated, remark: Parameter): ChatCommand {
  const command: ChatCommand = {
    name: choice,
    about,
    parameters: [RUN, remark, GATE],
    async run(context, line) {
      const found = await typedGate(context, choice, line, commandUsage(command, context.words));
      if (!found) return;
      await decide(context, found.token, { choice, feedback: found.rest || undefined, override: found.override });
    },
  };
  return command;
}

/**
 * Decides one round of one gate. Revise without feedback asks for it, once nothing else stands in the way, and
 * `isPrompted` marks the reply to that question.
 */
export async function decide(
  context: Context,
  token: string,
  decision: Pick<DecideCommand, "choice" | "feedback" | "override">,
  { isPrompted = false } = {},
): Promise<void> {
  const { operations, words, actor } = context;
  const gate = await operations.gate(token);
  const { approvals = 1, approvedBy = [] } = gate ?? {};
  const isCounted = decision.choice === "approve" && approvals > 1;
  const verdict = dotted(
    words.decided(decision.choice, nameOf(actor)),
    isCounted && words.approvalCount(approvedBy.length + 1, approvals),
  );
  // The decided card says the same. It is in view just above a prompt, and where it is posted anew for want of edits.
  const isCardInView =
    gate !== undefined &&
    !isCounted &&
    (isPrompted || !context.delivery.canEdit(context.conversation)) &&
    (await operations.messagesHere({ topic: waitTopic(gate) })).length > 0;
  const receipt = !actor.operator && !isCardInView && dotted(gate && oneLine(gate.title, 80), verdict);
  const answer = await context.send({ type: "decide", gate: { token }, ...decision }, receipt);
  if (!answer.refused) {
    if (isPrompted) context.delivery.typeDuring(context.conversation, answer.run);
    return context.notify(verdict);
  }
  if (gate && answer.refused === "needs-feedback") return askFeedback(context, gate, decision.override);
  const advice = gate &&
    answer.refused === "needs-override" && [
      `${words.overrideHint} `,
      code(`${commandFor(decision.choice, gate)} override=yes`),
    ];
  return context.refuse(answer, gate?.run ?? "", advice);
}

async function askFeedback(context: Context, { token, title }: Gate, override?: boolean): Promise<void> {
  const { words, incoming } = context;
  if (!incoming.forms) {
    const question = keepQuestion(context, { kind: "feedback", gate: token, override });
    return prompt(context, question, words.askFeedback(oneLine(title, 200)), words.feedbackLabel);
  }
  const fields = [{ name: FEEDBACK_FIELD, label: words.feedbackLabel, required: true, long: true }];
  context.reaction.form = { action: actionOf("revise", token), title: title.trim() || words.button.revise, fields };
  await context.commit();
}

/**
 * Reads `[RUN] [gate=ID] [round=N] [TEXT]`, and finds the gate. It counts only for a card that has been read here.
 * Undefined when there is none; the sender has then been told.
 */
async function typedGate(
  context: Context,
  choice: GateAction,
  line: string,
  usage: Rich,
): Promise<{ token: string; rest: string; override: boolean } | undefined> {
  const { words, operations } = context;
  const startsWithPair = takeOptions(line, OPTIONS)[0].size > 0 || (choice === "answer" && /^[^\s"]+[=＝]/.test(line));
  const [run, afterRun] = startsWithPair ? ["", line] : takeWord(line);
  const [options, rest] = takeOptions(afterRun, OPTIONS);
  const tell = (text: Rich): Promise<undefined> => context.answer(text).then(() => undefined);
  await context.delivery.whenSettled(context.conversation);
  const gates = await readable(context, run === "" ? { limit: MAX_OPEN_GATES } : { run });
  const named = gates.filter(({ gate, cards }) => (run !== "" || cards.length > 0) && isNamed(gate, options));
  const allOpen = named.filter(({ gate }) => gate.status === "open");
  const fitting = allOpen.filter(({ gate }) => (gate.asks !== undefined) === (choice === "answer"));
  const open = fitting.length > 0 ? fitting : allOpen;
  if (open.length > 1) {
    const commands = open.slice(0, LISTED_GATES).map(({ gate }) => code(commandFor(choice, gate)));
    return tell(lines(words.whichGate, ...commands));
  }
  const found = open[0] ?? named.at(-1);
  if (!found) {
    if (run === "") return tell(lines(words.noGates, usage));
    if (gates.length > 0) return tell(words.noSuchGate(run));
    const shown = context.excerpt(run, 80);
    if (await operations.run(run)) return tell(words.noGateOf(shown));
    return context.refuse(unknownRun(shown), shown, usage).then(() => undefined);
  }
  const { gate, cards } = found;
  if (gate.status === "open" && !wasRead(context, cards)) {
    const isPrivate = cards.length === 0 && repost(context, found) !== context.conversation;
    if (cards.length > 0 && cards.every(({ status }) => status === "failed")) repost(context, found);
    return tell(lines(words.lookFirst, isPrivate && words.sentPrivately));
  }
  return { token: gate.token, rest, override: /^(yes|true)$/i.test(options.get("override") ?? "") };
}

async function showGates(context: Context): Promise<void> {
  const { words } = context;
  const open = await readable(context, { limit: MAX_OPEN_GATES });
  if (open.length === 0) return context.answer(words.noGates);
  const places = open.slice(-REPOSTED_CARDS).map((one) => repost(context, one));
  const line = ({ gate }: Readable): Rich =>
    `• ${dotted(gate.run, oneLine(gate.title, 80), itemIn(gate.step, words), countedRound(gate) > 1 && words.round(gate.round))}`;
  const more = open.length - LISTED_GATES;
  await context.answer(
    lines(
      bold(words.openGates),
      ...open.slice(-LISTED_GATES).map(line),
      more > 0 && words.more(more),
      places.some((place) => place !== context.conversation) && words.sentPrivately,
    ),
  );
}

interface Readable {
  gate: Gate;
  /** Its cards in this conversation. */
  cards: OutboxEntry[];
}

/** The gates that were put to this conversation, and those that the sender may read in private. */
async function readable(context: Context, query: { run: string } | { limit: number }): Promise<Readable[]> {
  const { services, operations, incoming, conversation, privateConversation, isAdmin } = context;
  const gates = await operations.gates(query);
  if (conversation !== privateConversation && !isAdmin) {
    const inPrivate = services.operations.as({ ...callerOf(incoming), conversation: privateConversation });
    const here = new Set(gates.map(({ token }) => token));
    // The gates of their own private runs are none of this conversation's business.
    const asApprover = (await inPrivate.gates(query)).filter(
      ({ approvers, escalation, actions }) =>
        (approvers || (escalation?.isDone && escalation.to.includes(privateConversation))) && actions.length > 0,
    );
    gates.push(...asApprover.filter(({ token }) => !here.has(token)));
  }
  const found = new Map<string | undefined, Readable>();
  for (const { actions, needsOverride, ...gate } of gates) found.set(waitTopic(gate), { gate, cards: [] });
  for (const card of await operations.messagesHere({ topics: gates.map(waitTopic) }))
    found.get(card.topic)?.cards.push(card);
  return [...found.values()];
}

/** A draft is never shown to a conversation that its gate was not put to. Gives where the card goes. */
function repost(context: Context, { gate, cards }: Readable): string {
  const conversation = cards.length > 0 ? context.conversation : context.privateConversation;
  context.outbox.push({ conversation, notice: { kind: "gate", gate }, run: gate.run, topic: waitTopic(gate) });
  return conversation;
}

function wasRead({ incoming }: Context, cards: OutboxEntry[]): boolean {
  const sentAt = (incoming.kind === "message" && incoming.sentAt) || Date.now();
  return cards.some((card) => (receiptOf(card).card?.shownAt ?? Number.POSITIVE_INFINITY) <= sentAt);
}

function isNamed({ step, round }: Gate, options: Map<string, string>): boolean {
  const wanted = options.get("gate") ?? step;
  return (step === wanted || step.endsWith(`/${wanted}`)) && Number(options.get("round") ?? round) === round;
}

const commandFor = (choice: GateAction, { run, step }: Gate): string => `/wf ${choice} ${run} gate=${typed(step)}`;
