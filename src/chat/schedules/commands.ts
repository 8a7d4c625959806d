import type { Refusal } from "../../engine/command.js";
import type { ExtraWrites } from "../../operations/operations-port.js";
import type { ScheduleRequest } from "../../operations/schedule-records.js";
import { type ScheduleView, zoneOf } from "../../operations/schedules.js";
import { readTiming, takeTiming, withAnswer } from "../../system/read-timing.js";
import { type ChatCommand, type Parameter, WORKFLOW } from "../commands/command.js";
import { findPlan } from "../commands/find-plan.js";
import { commandUsage, syntaxOf, workflowUsage } from "../commands/usage.js";
import { parseArguments, takeWord, unquote } from "../intake/arguments.js";
import type { Context } from "../intake/context.js";
import type { Question } from "../intake/question-records.js";
import { closeQuestion, keepQuestion, prompt } from "../intake/questions.js";
import { bold, code, lines, oneLine, paragraphs, type Rich } from "../markdown/span.js";
import { nameOf } from "../words/words.js";
import { confirmation, headline, removalText, timeText, topicOf } from "./describe.js";
import { scheduleWords } from "./words.js";

const LISTED = 50;

type Task = Pick<ScheduleRequest, "workflow" | "inputs" | "text">;

const WHEN: Parameter = {
  name: "when",
  about: { en: "Such as tomorrow 9:00, weekdays 8:00 or every 2h", zh: "如 明天9点、工作日8:00、每2小时" },
  as: "word",
  placeholder: "WHEN",
  required: true,
};

export const scheduleCommand: ChatCommand = {
  name: "schedule",
  about: { en: "run a workflow later, or again and again", zh: "定时或定期运行工作流" },
  parameters: [
    WORKFLOW,
    WHEN,
    { name: "inputs", about: { en: "As name=value", zh: "如 name=value" }, as: "text", placeholder: "name=value …" },
  ],
  async run(context, line) {
    const { words } = context;
    const [name, typed] = takeWord(line);
    if (name === "") return context.answer(commandUsage(scheduleCommand, words));
    const plan = await findPlan(context, name);
    if (!plan) return;
    // Only a session's message has to be parted from the time, so elsewhere quotes around it mean nothing.
    const rest = plan.mode === "session" ? typed : takeWord(typed).join(" ");
    // Inputs are read apart from the time, so that a mistyped name is not taken for a part of it.
    const start = /(?<!\S)[^\s=＝]+[=＝]|$/.exec(rest)?.index;
    const names = plan.inputs.map((input) => input.name);
    const { values, text, problems } = parseArguments(rest.slice(start), names);
    const complaints = problems.map(({ kind, name }) => words[kind](name));
    const before = rest.slice(0, start).trim();
    if (before !== "" && text !== "") complaints.push(words.strayText(context.excerpt(text, 60)));
    if (complaints.length > 0) return context.answer(paragraphs(lines(...complaints), workflowUsage(plan, words)));
    const parted = plan.mode === "session" ? partTime(context, before) : undefined;
    const task = { workflow: plan.name, inputs: Object.fromEntries(values), text: parted?.rest || undefined };
    return scheduleFor(context, parted?.when ?? (before || text), task);
  },
};

export const remindCommand: ChatCommand = {
  name: "remind",
  about: { en: "get a message later", zh: "到时提醒我" },
  parameters: [
    WHEN,
    { name: "text", about: { en: "What to say", zh: "提醒内容" }, as: "text", placeholder: "TEXT", required: true },
  ],
  async run(context, line) {
    const words = scheduleWords(context.services.config);
    const parted = partTime(context, line.replace(/^me\s+|^我\s*/i, ""));
    const text = unquote(parted?.rest.replace(/^to\s+|^提醒我\s*/i, "") ?? "");
    if (parted && text !== "") return scheduleFor(context, parted.when, { inputs: {}, text });
    await context.answer(lines(parted ? words.remindOfWhat : words.whereTimeEnds, code(words.reminderExample)));
  },
};

export const schedulesCommand: ChatCommand = {
  name: "schedules",
  about: { en: "schedules and reminders", zh: "查看定时安排和提醒" },
  parameters: [],
  async run(context) {
    const { services, sender } = context;
    const words = scheduleWords(services.config);
    const schedules = await context.operations.schedules();
    if (schedules.length === 0) return context.answer(words.none);
    const row = (schedule: ScheduleView): Rich => {
      const { id, text, next, zone, owner } = schedule;
      const when = next.slice(0, 1).map((time) => `${timeText(time, zone, services.config)} · `);
      const details = [when, owner.id !== sender.id && `${nameOf(owner)} · `, code(id)];
      return lines([headline(services, schedule), text && ` · ${oneLine(text, 60)}`], details);
    };
    const more = schedules.length > LISTED && context.words.more(schedules.length - LISTED);
    const advice = [words.toRemove, " ", syntaxOf(unscheduleCommand)];
    await context.answer(paragraphs(bold(words.heading), ...schedules.slice(0, LISTED).map(row), more, advice));
  },
};

export const unscheduleCommand: ChatCommand = {
  name: "unschedule",
  about: { en: "remove a schedule or a reminder", zh: "取消定时安排或提醒" },
  parameters: [
    {
      name: "id",
      about: { en: "As /wf schedules shows it", zh: "见 /wf schedules" },
      as: "word",
      placeholder: "ID",
      required: true,
    },
  ],
  run: (context, line) => (line === "" ? schedulesCommand.run(context, "") : unschedule(context, unquote(line))),
};

/** Goes on with a schedule once its owner has said when. */
export async function answerWhen(context: Context, question: Question & { kind: "when" }, text: string): Promise<void> {
  await closeQuestion(context, question);
  const when = withAnswer(question.said, text, Date.now(), zoneOf(context.services.config));
  return scheduleFor(context, when, question.task);
}

/** The card that told of it loses its button. `more` is committed with the removal. */
export async function unschedule(context: Context, id: string, more: ExtraWrites = {}): Promise<void> {
  const { services, incoming } = context;
  const removed = await context.operations.unschedule(context.excerpt(id, 20), (schedule) => {
    const text = removalText(services, schedule);
    const { notice } = context.outboxMessage(text, { isCard: true });
    const rewrites = [...(more.rewrites ?? []), { topic: topicOf(schedule), notice }];
    return { ...more, key: incoming.key, rewrites, outbox: incoming.notices ? [] : [context.outboxMessage(text)] };
  });
  if ("refused" in removed) return refuseSchedule(context, removed, id);
  context.notify(removalText(services, removed));
}

/** Makes a schedule, and tells of its next times. `more` is committed with it. */
export async function makeSchedule(context: Context, request: ScheduleRequest, more: ExtraWrites = {}): Promise<void> {
  const { services, incoming } = context;
  const made = await context.operations.schedule(request, (schedule) => ({
    ...more,
    key: incoming.key,
    records: [...context.records, ...(more.records ?? [])],
    outbox: [confirmation(services, schedule)],
  }));
  if ("refused" in made) return refuseSchedule(context, made, request.workflow ?? "");
  context.notify(scheduleWords(services.config).scheduled);
}

async function scheduleFor(context: Context, when: string, task: Task): Promise<void> {
  const { config } = context.services;
  const reading = readTiming(when, Date.now(), zoneOf(config));
  const said = context.excerpt(when, 100);
  if ("timing" in reading) return makeSchedule(context, { ...task, ...reading, said });
  const words = scheduleWords(config);
  const token = keepQuestion(context, { kind: "when", said, task });
  const opening = said !== "" && reading.unclear !== "past" && words.notClear(said);
  await prompt(context, token, lines(opening, words.unclear[reading.unclear], words.replyWithTime), words.placeholder);
}

/** A time in quotes ends at its quote. */
function partTime({ services }: Context, line: string): { when: string; rest: string } | undefined {
  const [word, rest] = takeWord(line);
  return line.startsWith(word) ? takeTiming(line, Date.now(), zoneOf(services.config)) : { when: word, rest };
}

async function refuseSchedule(context: Context, refusal: Refusal, subject: string): Promise<void> {
  const { services, words } = context;
  const needsList = refusal.refused === "unknown-schedule" || refusal.refused === "too-many-schedules";
  const plan = refusal.problems && services.catalog.find(subject)?.plan;
  const advice = plan ? workflowUsage(plan, words) : needsList && scheduleWords(services.config).seeAll;
  await context.refuse(refusal, subject, advice);
}
