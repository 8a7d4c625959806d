import type { Config } from "../../config/config.js";
import type { OutboxMessage } from "../../core/notice.js";
import type { JsonObject } from "../../definition/plan.js";
import { asText } from "../../definition/render.js";
import type { InterfaceServices } from "../../operations/operations-port.js";
import type { ScheduleRequest } from "../../operations/schedule-records.js";
import type { ScheduleView } from "../../operations/schedules.js";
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

/** Characters that take no room, or turn text round, are spelt out, so that what is agreed to is what was seen. */
const visible = (text: string): string =>
  text.replace(/(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}]/gu, (one) => `[U+${one.codePointAt(0)?.toString(16)}]`);

/** All of the text and of each input, with nothing cut. */
export function contents({ inputs, text }: { inputs: JsonObject; text?: string }): Rich {
  const rows = Object.entries(inputs).map(([name, value]) => [bold(name), `: ${visible(asText(value))}`]);
  return lines(text && { text: visible(text), quote: true }, ...rows);
}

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
