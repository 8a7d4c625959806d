import type { RecordWrite } from "../../core/task.js";
import type { StartCommand } from "../../engine/command.js";
import { RecordSpace } from "../../engine/record-space.js";
import type { Records } from "../../operations/records.js";
import type { ScheduleRequest } from "../../operations/schedule-records.js";

export const KEPT_MS = 7 * 24 * 60 * 60_000;

/** A start that still lacks inputs. */
export type PendingStart = Pick<StartCommand, "workflow" | "inputs" | "trigger" | "authored">;

export type Subject =
  | { kind: "feedback"; gate: string; override?: boolean }
  | { kind: "inputs"; draft: PendingStart; asked: string[] }
  | { kind: "when"; said: string; task: Pick<ScheduleRequest, "workflow" | "inputs" | "text"> }
  | { kind: "field"; gate: string; field: string };

/** What one person was asked in one conversation. It is stored, so the answer may come after a restart. */
export type Question = Subject & { token: string; person: string; askedAt?: number };

export const spaceOf = (conversation: string): RecordSpace<Question> =>
  new RecordSpace(`chat-questions:${conversation}`);
export const topicOf = (token: string): string => `question:${token}`;

/** The writes that carry a chat's open questions to its new address, and the topics of the messages that put them. */
export async function moveQuestions(
  stored: Records,
  from: string,
  to: string,
): Promise<{ records: RecordWrite[]; topics: string[] }> {
  const questions = (await stored.list(spaceOf(from))).map(({ value }) => value);
  const records = questions.flatMap((question) => {
    if (question.kind === "inputs" && question.draft.trigger.conversation === from)
      question.draft.trigger.conversation = to;
    const expiresAt = (question.askedAt ?? Date.now()) + KEPT_MS;
    return [spaceOf(from).remove(question.token), spaceOf(to).put(question.token, question, expiresAt)];
  });
  return { records, topics: questions.map(({ token }) => topicOf(token)) };
}
