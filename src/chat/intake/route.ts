import type { Triggers } from "../../triggers/triggers-port.js";
import { readAction, runForSubject } from "../actions.js";
import { boundWorkflow } from "../bindings.js";
import { nameForCommand } from "../command-names.js";
import { obey } from "../commands/commands.js";
import { findPlan } from "../commands/find-plan.js";
import { decide, FEEDBACK_FIELD } from "../commands/gates.js";
import { answerInputs, fieldName } from "../commands/launch.js";
import { cancel, permit, resend, resume } from "../commands/runs.js";
import { draftFromText, invoke, startTyped, startWith } from "../commands/start.js";
import type { Incoming } from "../platform-port.js";
import { mayStart } from "./access.js";
import { closeQuestion, openQuestions, type Question, questionIn } from "./questions.js";
import type { Visit } from "./visit.js";

type Message = Extract<Incoming, { kind: "message" }>;

/** What an event asks for. It is carried out only for someone who passes the checks. */
export type Errand = () => Promise<void>;

export const MESSAGE_EVENT = "message.received";

/** The command that a message opens with, in lower case, and the rest. */
export function commandIn(text: string): { command: string; line: string } | undefined {
  const [whole, command] = /^\s*\/([\p{L}\p{M}\p{N}_-]{1,64})(?!\S)/u.exec(text) ?? [];
  return whole && command ? { command: command.toLowerCase(), line: text.slice(whole.length).trim() } : undefined;
}

/** Undefined for what is not meant for us. */
export async function errandFor(visit: Visit, triggers: Triggers): Promise<Errand | undefined> {
  const { incoming } = visit;
  if (incoming.kind === "message") return forMessage(visit, incoming, triggers);
  if (incoming.kind === "invoke") return () => invoke(visit, incoming);
  const action = readAction(incoming.action);
  if (!action) return undefined;
  const { verb, subject } = action;
  const values = incoming.kind === "form" ? incoming.values : {};
  switch (verb) {
    case "approve":
    case "revise":
    case "reject":
      return () => decide(visit, subject, { choice: verb, feedback: values[FEEDBACK_FIELD] });
    case "allow":
    case "deny":
      return () => permit(visit, subject, verb === "allow");
    case "fill":
      return () => fill(visit, subject, values);
    default:
      return async () => ({ cancel, resume, resend })[verb](visit, await runForSubject(visit.services, subject));
  }
}

async function forMessage(visit: Visit, message: Message, triggers: Triggers): Promise<Errand | undefined> {
  const { command, line = "" } = commandIn(message.text) ?? {};
  if (command === "wf") return () => obey(visit, line);
  const names = command === undefined ? [] : visit.services.catalog.list().map(({ name }) => name);
  const workflow = command && nameForCommand(command, names);
  if (workflow) return () => startTyped(visit, workflow, line);
  const question =
    message.replyTo === undefined ? undefined : await questionIn(visit, message.replyTo, message.repliedText);
  if (question) return () => answer(visit, question, message);
  if (command === undefined) return forProse(visit, message, triggers);
  // With no other program to mean, `/list` will do for `/wf list`.
  return message.addressed ? () => obey(visit, command === "start" ? "help" : `${command} ${line}`) : undefined;
}

/** Ordinary text goes to hooks, to keyword triggers and to the bound workflow. It never decides a gate. */
async function forProse(visit: Visit, message: Message, triggers: Triggers): Promise<Errand | undefined> {
  const { services, conversation, actor: user } = visit;
  const { text, key, attachments, addressed } = message;
  const puzzled = addressed ? () => hint(visit) : undefined;
  if (!visit.isAllowed) return puzzled;
  const isHooked = triggers.wants(MESSAGE_EVENT);
  if (isHooked) {
    const payload = { text, attachments: attachments.map(({ name }) => name) };
    await triggers.emit(MESSAGE_EVENT, payload, { source: "chat", conversation, user, key });
  }
  const bound = await boundWorkflow(services.store, conversation);
  // A group is not told at every message that someone is left out of its workflow.
  const isHeard = bound !== undefined && (addressed || mayStart(visit, services.catalog.find(bound)?.plan));
  const starts = triggers.keywordStarts({ text, conversation, user }).filter(({ workflow }) => workflow !== bound);
  if (!isHeard && starts.length === 0) return isHooked ? undefined : puzzled;
  return async () => {
    for (const draft of starts) {
      const branch = visit.branch(draft.workflow);
      const plan = await findPlan(branch, draft.workflow);
      if (plan) await startWith(branch, plan, draft);
    }
    const plan = isHeard ? await findPlan(visit, bound) : undefined;
    if (plan) await startWith(visit, plan, draftFromText(visit, plan, text, "message"));
  };
}

async function hint(visit: Visit): Promise<void> {
  const isAsked = (await openQuestions(visit)).some(({ person }) => person === visit.sender.id);
  await visit.answer(isAsked ? visit.words.notAReply : visit.words.notUnderstood);
}

async function answer(visit: Visit, question: Question, { text, attachments }: Message): Promise<void> {
  if (question.person !== visit.sender.id) return visit.answer(visit.words.notYourQuestion);
  if (question.kind === "inputs") return answerInputs(visit, question, [text], attachments);
  await closeQuestion(visit, question);
  return decide(visit, question.gate, { choice: "revise", feedback: text, override: question.override });
}

async function fill(visit: Visit, token: string, values: Record<string, string>): Promise<void> {
  const question = (await openQuestions(visit)).find((one) => one.token === token);
  if (question?.kind !== "inputs") return visit.answer(visit.words.formExpired);
  if (question.person !== visit.sender.id) return visit.answer(visit.words.notYourQuestion);
  const answers = question.asked.map((_, index) => values[fieldName(index)]);
  return answerInputs(visit, question, answers);
}
