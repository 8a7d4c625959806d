import type { JsonObject } from "../../definition/plan.js";
import { aliasesOf } from "../../engine/moved-conversations.js";
import type { Triggers } from "../../triggers/triggers-port.js";
import { readAction, runForSubject } from "../actions.js";
import { answerField, onAnswerAction } from "../answers/answer.js";
import { assistantListener, boundListener } from "../assistant/listener.js";
import { accept } from "../assistant/proposals.js";
import { boundWorkflow } from "../bindings.js";
import { choose, forAgent, permit } from "../commands/agents.js";
import { gateShownAs, replyToCard, useReply } from "../commands/card-replies.js";
import { findPlan } from "../commands/find-plan.js";
import { decide, FEEDBACK_FIELD } from "../commands/gates.js";
import { answerInputs, fieldName } from "../commands/launch.js";
import { resume } from "../commands/resume.js";
import { cancel, resend } from "../commands/runs.js";
import { draftFromText, invoke, startTyped, startWith } from "../commands/start.js";
import { runCommand } from "../commands/table.js";
import { begin, welcome } from "../commands/welcome.js";
import { workflowForCommand } from "../menu.js";
import type { Message } from "../platform-port.js";
import { answerWhen, unschedule } from "../schedules/commands.js";
import { namesOf, withoutTranscripts } from "./attachments.js";
import type { Context } from "./context.js";
import { isForwarded, withForwarded, withQuotes } from "./message-text.js";
import type { PendingStart, Question } from "./question-records.js";
import { awaitedQuestion, closeQuestion, openQuestions, questionIn } from "./questions.js";

/** What an event asks for. It is carried out only for someone who passes the checks. */
export type Handler = () => Promise<void>;

export const MESSAGE_EVENT = "message.received";

/** The command that a message opens with, in lower case, and the rest. */
export function commandIn(text: string): { command: string; line: string } | undefined {
  const [whole, command] = /^\s*\/([\p{L}\p{M}\p{N}_-]{1,64})(?!\S)/u.exec(text) ?? [];
  return whole && command ? { command: command.toLowerCase(), line: text.slice(whole.length).trim() } : undefined;
}

/** Undefined for what is not meant for us. */
export async function handlerFor(context: Context, triggers: Triggers): Promise<Handler | undefined> {
  const { incoming } = context;
  if (incoming.kind === "message") return forMessage(context, incoming, triggers);
  if (incoming.kind === "invoke") return () => invoke(context, incoming);
  const action = readAction(incoming.action);
  if (!action) return undefined;
  const { verb, subject } = action;
  const values = incoming.kind === "form" ? incoming.values : {};
  switch (verb) {
    case "approve":
    case "revise":
    case "reject":
      return () => decide(context, subject, { choice: verb, feedback: values[FEEDBACK_FIELD] });
    case "allow":
    case "deny":
      return () => permit(context, subject, verb);
    case "accept":
      return () => accept(context, subject);
    case "unschedule":
      return () => unschedule(context, subject);
    case "allowForRun":
      return () => permit(context, subject, "allow-run");
    case "choose":
      return () => choose(context, subject);
    case "answer":
    case "edit":
    case "pick":
    case "field":
    case "next":
    case "submit":
    case "values":
      return () => onAnswerAction(context, verb, subject);
    case "useAsRevision":
    case "useAsEdit":
      return () => useReply(context, subject, verb);
    case "begin":
      return async () => begin(context, await runForSubject(context.services, subject));
    case "fill":
      return () => fill(context, subject, values);
    case "resumeLatest":
    case "resumeSame": {
      const version = verb === "resumeLatest" ? "latest" : "same";
      return async () => resume(context, await runForSubject(context.services, subject), { version });
    }
    default:
      return async () => ({ cancel, resume, resend })[verb](context, await runForSubject(context.services, subject));
  }
}

async function forMessage(context: Context, message: Message, triggers: Triggers): Promise<Handler | undefined> {
  const { command, line = "" } = commandIn(message.text) ?? {};
  if (command === "wf") return () => runCommand(context, line);
  const workflow = command && (await workflowForCommand(context.services, command, message.isShared));
  if (workflow) return () => startTyped(context, workflow, line);
  const question =
    message.replyTo === undefined ? undefined : await questionIn(context, message.replyTo, message.repliedText);
  if (question) return () => answer(context, question, withForwarded(message));
  const gate = message.replyTo === undefined ? undefined : await gateShownAs(context, message.replyTo);
  if (gate) return () => replyToCard(context, gate, withForwarded(message).text);
  const awaited = command === undefined ? await awaitedQuestion(context, message) : undefined;
  if (awaited) return () => answer(context, awaited, withForwarded(message));
  if (command === undefined)
    return (await forAgent(context, withForwarded(message))) ?? forProse(context, message, triggers);
  if (message.quotes?.some(isForwarded)) context.outbox.push(context.outboxMessage(context.words.forwardUnused));
  // With no other program to mean, `/list` will do for `/wf list`.
  if (!message.addressed) return undefined;
  return command === "start" ? () => welcome(context) : () => runCommand(context, `${command} ${line}`);
}

/** Ordinary text goes to hooks, to keyword triggers, and to the bound workflow or else the assistant. It never decides a gate. */
async function forProse(context: Context, message: Message, triggers: Triggers): Promise<Handler | undefined> {
  const { services, conversation, actor: user } = context;
  const { text, key, attachments, addressed } = message;
  const giveHint = addressed ? () => hint(context) : undefined;
  if (!context.isAllowed) return giveHint;
  const isHooked = triggers.wants(MESSAGE_EVENT);
  if (isHooked) {
    const quoted: JsonObject = message.quotes?.length ? { quoted: withQuotes("", message.quotes) } : {};
    const payload = { text, attachments: attachments.map(({ name }) => name), ...quoted };
    await triggers.emit(MESSAGE_EVENT, payload, { source: "chat", conversation, user, key });
  }
  const bound = await boundWorkflow(services, conversation);
  const starts: PendingStart[] = [];
  const aliases = aliasesOf(await services.operations.records.moves(), conversation);
  for (const start of triggers.keywordStarts({ text, conversation, aliases, user })) {
    if (start.workflow !== bound && (await context.mayStart(start.workflow))) starts.push(start);
  }
  const isUnwanted = bound === undefined && starts.length === 0;
  const listener = await (isUnwanted ? assistantListener(context, isHooked) : boundListener(context));
  if (listener === undefined && starts.length === 0) return isHooked ? undefined : giveHint;
  return async () => {
    for (const draft of starts) {
      const branch = context.branch(draft.workflow);
      const plan = await findPlan(branch, draft.workflow);
      if (plan) await startWith(branch, plan, draft);
    }
    const plan = listener === undefined ? undefined : await findPlan(context, listener);
    if (plan) await startWith(context, plan, draftFromText(context, plan, text, "message"));
  };
}

async function hint(context: Context): Promise<void> {
  const isAsked = (await openQuestions(context)).some(({ person }) => person === context.sender.id);
  await context.answer(isAsked ? context.words.notAReply : context.words.notUnderstood);
}

async function answer(context: Context, question: Question, { text, attachments }: Message): Promise<void> {
  if (question.person !== context.sender.id) return context.answer(context.words.notYourQuestion);
  if (question.kind === "when") return answerWhen(context, question, text);
  if (question.kind === "inputs") return answerInputs(context, question, [text], attachments);
  await closeQuestion(context, question);
  if (question.kind === "field") return answerField(context, question, { text, attachments });
  const unused = withoutTranscripts(attachments);
  if (unused.length > 0)
    context.outbox.push(context.outboxMessage(context.words.attachmentsNotFeedback(namesOf(context, unused))));
  return decide(
    context,
    question.gate,
    { choice: "revise", feedback: text, override: question.override },
    { isPrompted: true },
  );
}

async function fill(context: Context, token: string, values: Record<string, string>): Promise<void> {
  const question = (await openQuestions(context)).find((one) => one.token === token);
  if (question?.kind !== "inputs") return context.answer(context.words.formExpired);
  if (question.person !== context.sender.id) return context.answer(context.words.notYourQuestion);
  const answers = question.asked.map((_, index) => values[fieldName(index)]);
  return answerInputs(context, question, answers);
}
