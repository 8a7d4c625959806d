import { randomBytes } from "node:crypto";
import type { Json } from "../../definition/plan.js";
import type { StartCommand } from "../../engine/command.js";
import type { OutboxEntry } from "../../engine/store-port.js";
import { receiptOf } from "../delivery/receipt.js";
import type { Rich } from "../markdown/span.js";
import type { Reply } from "../present/parcel.js";
import type { Visit } from "./visit.js";

const KEPT_MS = 7 * 24 * 60 * 60_000;
/** Apart from the questions, which are all read whenever someone replies to the bot. */
const HELD_FILES = "chat-held-files";

/** A start that still lacks inputs. */
export type Draft = Pick<StartCommand, "workflow" | "inputs" | "trigger" | "authored">;
export type Files = NonNullable<StartCommand["attachments"]>;

export type Subject =
  { kind: "feedback"; gate: string; override?: boolean } | { kind: "inputs"; draft: Draft; asked: string[] };

/** What one person was asked in one conversation. It is stored, so the answer may come after a restart. */
export type Question = Subject & { token: string; person: string };

const spaceOf = (conversation: string): string => `chat-questions:${conversation}`;
const topicOf = (token: string): string => `question:${token}`;

/** Adds a question to the visit's commit, with the files that wait for its answer, and gives its token. */
export function keepQuestion(visit: Visit, subject: Subject, files: Files = []): string {
  const token = randomBytes(12).toString("base64url");
  const question: Question = { ...subject, token, person: visit.sender.id };
  const kept = { key: token, expiresAt: Date.now() + KEPT_MS };
  visit.records.push({ ...kept, space: spaceOf(visit.conversation), value: question as unknown as Json });
  const held = files.map(({ name, bytes }) => ({ name, base64: Buffer.from(bytes).toString("base64") }));
  if (held.length > 0) visit.records.push({ ...kept, space: HELD_FILES, value: held });
  return token;
}

/** Puts a kept question as a message to reply to. */
export async function prompt(visit: Visit, token: string, text: Rich, placeholder: string): Promise<void> {
  const { incoming, sender } = visit;
  const replyTo = incoming.kind === "message" && !incoming.forms ? incoming.id : undefined;
  const letter = visit.letter(text, { prompt: { placeholder, person: sender.id, replyTo } });
  visit.letters.push({ ...letter, topic: topicOf(token) });
  visit.notify(visit.words.answerBelow);
  await visit.commit();
}

/** Drops a question with the visit's commit, and gives the files that waited for it. */
export async function closeQuestion(visit: Visit, { token }: Question): Promise<Files> {
  const held = (await visit.services.store.record(HELD_FILES, token)) as { name: string; base64: string }[] | undefined;
  for (const space of [spaceOf(visit.conversation), HELD_FILES]) {
    visit.records.push({ space, key: token, value: undefined });
  }
  return (held ?? []).map(({ name, base64 }) => ({ name, bytes: Buffer.from(base64, "base64") }));
}

export async function openQuestions({ services, conversation }: Visit): Promise<Question[]> {
  return (await services.store.records(spaceOf(conversation))).map(({ value }) => value as unknown as Question);
}

/** The open question that a message of the bot's put, whoever it was for. */
export async function questionIn(visit: Visit, messageId: string, text = ""): Promise<Question | undefined> {
  const questions = await openQuestions(visit);
  if (questions.length > 0) await visit.delivery.whenSettled(visit.conversation);
  const lookalikes: Question[] = [];
  for (const question of questions) {
    const entries = await visit.services.store.outbox({ topic: topicOf(question.token) });
    if (entries.some((entry) => receiptOf(entry).ids?.includes(messageId))) return question;
    if (question.person === visit.sender.id && entries.some((entry) => isLostCopy(entry, text)))
      lookalikes.push(question);
  }
  return lookalikes.length === 1 ? lookalikes[0] : undefined;
}

/** A prompt whose receipt was lost to a crash or a cut connection has no known id, so it is told by its words. */
function isLostCopy(entry: OutboxEntry, text: string): boolean {
  const { sendingAt, doubts, possibleDuplicate } = receiptOf(entry);
  if (entry.notice.kind !== "reply" || !(sendingAt || doubts || possibleDuplicate)) return false;
  const { spans } = entry.notice.message as unknown as Reply;
  const squeezed = (words: string): string => words.replace(/[\s\u200b]/g, "");
  return squeezed(text).includes(squeezed(spans.map((span) => span.text).join("")));
}
