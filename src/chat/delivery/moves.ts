import { existsSync, symlinkSync } from "node:fs";
import { basename } from "node:path";
import type { Services } from "../../app/services-port.js";
import { waitTopic } from "../../core/notice.js";
import type { RecordWrite } from "../../core/task.js";
import type { Plan } from "../../definition/plan.js";
import { currentAddress, isWithin, MOVES } from "../../engine/moved-conversations.js";
import { rewriteSchedules } from "../../operations/schedule-records.js";
import { sessionSpace } from "../../steps/agent/history.js";
import { messageOf } from "../../system/log.js";
import { BINDINGS } from "../bindings.js";
import { moveQuestions } from "../intake/question-records.js";
import { receiptOf } from "./receipt.js";
import { reportMove } from "./report-move.js";
import { requeue } from "./undelivered.js";

const MAX_OPEN_WAITS = 100_000;
/** Of each workflow, looked through for the topics that have run it. */
const MAX_RUNS = 1000;

/** Gives a conversation, with its topics, a new address. Each part is safe to repeat after a crash. */
export async function recordMove(services: Services, from: string, to: string): Promise<void> {
  const { store, engine, catalog } = services;
  if (from === to) return;
  const moved = (conversation: string): string => currentAddress([{ from, to }], conversation);
  const records: RecordWrite[] = [MOVES.put(from, to), MOVES.remove(to)];
  const bindings = (await services.operations.records.list(BINDINGS)).filter(({ key }) => isWithin(key, from));
  for (const { key, value } of bindings) {
    records.push(BINDINGS.remove(key), BINDINGS.put(moved(key), value));
  }
  for (const { name, plan } of catalog.list()) {
    if (!plan) continue;
    const runs = await store.runs({ workflow: name, limit: MAX_RUNS });
    const topics = [...bindings.map(({ key }) => key), ...runs.map(({ run }) => run.trigger.conversation ?? "")];
    for (const conversation of new Set([from, ...topics.filter((topic) => isWithin(topic, from))])) {
      shareFolder(services, plan, conversation, moved(conversation));
      if (plan.mode !== "session") continue;
      const space = sessionSpace(name, conversation);
      for (const { key, value } of await store.records(space)) {
        records.push({ space, key, value: undefined }, { space: sessionSpace(name, moved(conversation)), key, value });
      }
    }
  }
  const schedules = await rewriteSchedules(services.operations.records, (one) =>
    isWithin(one.conversation, from) ? { ...one, conversation: moved(one.conversation) } : one,
  );
  const questions = await moveQuestions(services.operations.records, from, to);
  await engine.post({ records: [...records, ...schedules, ...questions.records] });
  await readdress(services, from, to);
  // Nobody can reply to a message of the old chat.
  for (const topic of questions.topics) {
    for (const entry of await store.outbox({ topic })) if (entry.status !== "pending") await requeue(services, entry);
  }
  await reportMove(services, { from, to });
}

/** A link, because a run may be at work in the old folder, and a session's history names files by their paths in it. */
function shareFolder({ workspaces, log }: Services, plan: Plan, from: string, to: string): void {
  // As for a run that a member who is no admin asks for there.
  const folderOf = (conversation: string): string =>
    workspaces.locate({
      plan,
      conversation,
      trigger: { source: "chat", time: "", user: { id: "member" }, conversation },
    });
  if (!existsSync(folderOf(from)) || existsSync(folderOf(to))) return;
  try {
    symlinkSync(basename(folderOf(from)), folderOf(to), "junction");
  } catch (error) {
    log.warn({}, `The files of ${plan.name} for ${to} stay in ${folderOf(from)}: ${messageOf(error)}`);
  }
}

/** Passes on the entries to a conversation that has moved. False when it has not. */
export async function followMove(services: Services, conversation: string): Promise<boolean> {
  const from = conversation.split(":", 2).join(":");
  const to = await services.operations.records.get(MOVES, from);
  if (typeof to === "string") await readdress(services, from, to);
  return typeof to === "string";
}

async function readdress(services: Services, from: string, to: string): Promise<void> {
  const { store } = services;
  await store.moveConversation(from, to);
  // The buttons of a card in the old chat no longer work.
  for (const wait of [
    ...(await store.gates({ limit: MAX_OPEN_WAITS })),
    ...(await store.agentRequests(MAX_OPEN_WAITS)),
  ]) {
    for (const entry of await store.outbox({ topic: waitTopic(wait) })) {
      const isLeftBehind = isWithin(entry.conversation, to) && entry.status !== "pending" && !receiptOf(entry).card;
      if (isLeftBehind) await requeue(services, entry);
    }
  }
}
