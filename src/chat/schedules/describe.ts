import type { Config } from "../../config/config.js";
import type { OutboxMessage } from "../../core/notice.js";
import type { JsonObject } from "../../definition/plan.js";
import { asText } from "../../definition/render.js";
import type { InterfaceServices } from "../../operations/operations-port.js";
import type { ScheduleRequest } from "../../operations/schedule-records.js";
import type { ScheduleView } from "../../operations/schedules.js";
import { withInvisibleShown } from "../../system/invisible.js";
import { actionOf } from "../actions.js";
import { excerptOf } from "../excerpt.js";
import { replyTo } from "../intake/context.js";
import { bold, lines, paragraphs, type Rich } from "../markdown/span.js";
import { scheduleWords } from "./words.js";

/** Such as "Mon 4 Jan, 08:00". The year is there when it is not this one. */
export function timeText(time: number, zone: string, { language }: Config): string {
  const yearOf = (at: number): string => new Date(at).toLocaleString("en", { year: "numeric", timeZone: zone });
  const year = yearOf(time) === yearOf(Date.now()) ? undefined : "numeric";
  const day = { year, month: "short", day: "numeric", weekday: "short" } as const;
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
  return new Date(time).toLocaleString({ en: "en-GB", zh: "zh" }[language], { ...day, ...clock, timeZone: zone });
}

export function titleOf(services: InterfaceServices, workflow: string | undefined): string {
  if (workflow === undefined) return scheduleWords(services.config).reminder;
  return excerptOf(services, services.catalog.find(workflow)?.plan?.title ?? workflow, 80);
}

/** What it is and how often, on one line. A single time speaks for itself. */
export function headline(services: InterfaceServices, { workflow, timing, said }: ScheduleRequest): Rich {
  return [bold(titleOf(services, workflow)), !("at" in timing) && ` · ${said}`];
}

const quoteOf = (text: string): Rich => ({ text: withInvisibleShown(text), quote: true });

/** All of the text and of each input, with nothing cut or unseen, so that what is agreed to is what was read. */
export function contents({ inputs, text }: { inputs: JsonObject; text?: string }): Rich {
  const rows = Object.entries(inputs).map(([name, value]) => inputRow(name, asText(value)));
  return lines(text && quoteOf(text), ...rows);
}

/** A value of several lines is quoted, or its second line could pass for another input. */
const inputRow = (name: string, value: string): Rich =>
  value.includes("\n") ? lines([bold(name), ":"], quoteOf(value)) : [bold(name), `: ${withInvisibleShown(value)}`];

/** Tells of a new schedule, with its next times and a button that removes it. */
export function confirmation(services: InterfaceServices, schedule: ScheduleView): OutboxMessage {
  const { config } = services;
  const words = scheduleWords(config);
  const { id, zone, next, conversation } = schedule;
  const text = paragraphs(
    lines([`⏰ ${words.scheduled}: `, headline(services, schedule)], contents(schedule)),
    lines(words.next(zone), ...next.map((time) => `• ${timeText(time, zone, config)}`)),
  );
  const buttons = [{ label: words.remove, action: actionOf("unschedule", id), style: "neutral" as const }];
  return { ...replyTo(services, conversation, text, { buttons, isCard: true }), topic: topicOf(schedule) };
}

export const topicOf = ({ id, createdAt }: ScheduleView): string => `schedule:${id}:${createdAt}`;

export function removalText(services: InterfaceServices, schedule: ScheduleView): Rich {
  const label = `${scheduleWords(services.config).removed}: `;
  return [label, headline(services, schedule), schedule.text && ` · ${excerptOf(services, schedule.text, 60)}`];
}
