import { randomBytes } from "node:crypto";
import type { StartCommand } from "../../engine/command.js";
import { RecordSpace } from "../../engine/record-space.js";
import type { OutboxEntry } from "../../operations/run-queries.js";
import { mayHaveLostCopy, receiptOf } from "../delivery/receipt.js";
import type { Rich } from "../markdown/span.js";
import type { Reply } from "../present/rendered-message.js";
import type { Context } from "./context.js";
import { KEPT_MS, type Question, type Subject, spaceOf, topicOf } from "./question-records.js";

const AWAITED_MS = 10 * 60_000;
/** Apart from the questions, which are all read whenever someone replies to the bot. */
const HELD_FILES = new RecordSpace<{ name: string; base64: string }[]>("chat-held-files");

export type Files = NonNullable<StartCommand["attachments"]>;

/** Adds a question to the event's commit, with the files that wait for its answer, and gives its token. */
export function keepQuestion(context: Context, subject: Subject, files: Files = []): string {
  const token = randomBytes(12).toString("base64url");
  const question: Question = { ...subject, token, person: context.sender.id, askedAt: Date.now() };
  const expiresAt = Date.now() + KEPT_MS;
  context.records.push(spaceOf(context.conversation).put(token, question, expiresAt));
  const held = files.map(({ name, bytes }) => ({ name, base64: Buffer.from(bytes).toString("base64") }));
  if (held.length > 0) context.records.push(HELD_FILES.put(token, held, expiresAt));
  return token;
}

/** Puts a kept question as a message to reply to. */
export async function prompt(context: Context, token: string, text: Rich, placeholder: string): Promise<void> {
  const { incoming, sender } = context;
  const replyTo = incoming.kind === "message" && !incoming.forms ? incoming.id : undefined;
  const outboxMessage = context.outboxMessage(text, {
    prompt: { placeholder, person: sender.id, replyTo },
    silent: true,
  });
  context.outbox.push({ ...outboxMessage, topic: topicOf(token) });
  context.notify(context.words.answerBelow);
  await context.commit();
}

/** Drops a question with the event's commit, and gives the files that waited for it. */
export async function closeQuestion(context: Context, { token }: Question): Promise<Files> {
  const held = await context.services.operations.records.get(HELD_FILES, token);
  context.records.push(spaceOf(context.conversation).remove(token), HELD_FILES.remove(token));
  return (held ?? []).map(({ name, base64 }) => ({ name, bytes: Buffer.from(base64, "base64") }));
}

export async function openQuestions({ services, conversation }: Context): Promise<Question[]> {
  return (await services.operations.records.list(spaceOf(conversation))).map(({ value }) => value);
}

/** Where no reply box opens, the question that this message answers by coming next from the person who was asked. */
export async function awaitedQuestion(context: Context, message: { replyTo?: string }): Promise<Question | undefined> {
  if (!context.incoming.lacksPrompts || message.replyTo !== undefined) return undefined;
  const askedAt = (question: Question): number => question.askedAt ?? 0;
  const [newest] = (await openQuestions(context))
    .filter((question) => question.person === context.sender.id && Date.now() - askedAt(question) < AWAITED_MS)
    .sort((one, other) => askedAt(other) - askedAt(one));
  const isMoot = newest && "gate" in newest && (await context.operations.gate(newest.gate))?.status !== "open";
  return isMoot ? undefined : newest;
}

/** The open question that a message of the bot's put, whoever it was for. */
export async function questionIn(context: Context, messageId: string, text = ""): Promise<Question | undefined> {
  const questions = await openQuestions(context);
  if (questions.length > 0) await context.delivery.whenSettled(context.conversation);
  const lookalikes: Question[] = [];
  for (const question of questions) {
    const entries = await context.operations.messagesHere({ topic: topicOf(question.token) });
    if (entries.some((entry) => receiptOf(entry).ids.includes(messageId))) return question;
    if (question.person === context.sender.id && entries.some((entry) => isLostCopy(entry, text)))
      lookalikes.push(question);
  }
  return lookalikes.length === 1 ? lookalikes[0] : undefined;
}

/** A prompt whose receipt was lost to a crash or a cut connection has no known id, so it is told by its words. */
function isLostCopy(entry: OutboxEntry, text: string): boolean {
  if (entry.notice.kind !== "reply" || !mayHaveLostCopy(receiptOf(entry))) return false;
  const { spans } = entry.notice.message as unknown as Reply;
  const squeezed = (words: string): string => words.replace(/[\s\u200b]/g, "");
  return squeezed(text).includes(squeezed(spans.map((span) => span.text).join("")));
}
