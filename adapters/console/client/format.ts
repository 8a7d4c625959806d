import { computed, signal } from "@preact/signals";
import type { Gate, Step } from "./api.js";
import { language, say } from "./preferences.js";

const SECONDS = { day: 86_400, hour: 3600, minute: 60, second: 1 } as const;
const UNITS = Object.entries(SECONDS) as [keyof typeof SECONDS, number][];

const tick = signal(0);
setInterval(() => tick.value++, 1000);

/** The present. A component that reads it is drawn again every second. */
export function now(): number {
  tick.value;
  return Date.now();
}

const formats = computed(() => ({
  relative: new Intl.RelativeTimeFormat(language.value, { numeric: "always" }),
  date: new Intl.DateTimeFormat(language.value, { dateStyle: "medium", timeStyle: "medium" }),
  clock: new Intl.DateTimeFormat(language.value, { timeStyle: "medium", hourCycle: "h23" }),
  number: new Intl.NumberFormat(language.value),
}));

export const dateOf = (time: number): string => formats.value.date.format(time);
export const clockOf = (time: number): string => formats.value.clock.format(time);
export const countOf = (count: number): string => formats.value.number.format(count);

export function fromNow(time: number): string {
  const seconds = (time - now()) / 1000;
  if (seconds <= 0 && seconds > -10) return say().justNow;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? (["second", 1] as const);
  return formats.value.relative.format(Math.round(seconds / size), unit);
}

export function durationOf(ms: number): string {
  const { units } = say();
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}${units.millisecond}`;
  if (ms < 10_000) return `${(ms / 1000).toFixed(1)}${units.second}`;
  const largest = UNITS.findIndex(([, size]) => ms >= size * 1000);
  let left = Math.floor(ms / 1000);
  const parts = UNITS.slice(largest, largest + 2).map(([unit, size]) => {
    const whole = Math.floor(left / size);
    left %= size;
    return `${whole}${units[unit]}`;
  });
  return parts.join(" ");
}

export function sizeOf(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1024 ** 2 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 1024 ** 2).toFixed(1)} MiB`;
}

export const dollarsOf = (usd: number): string => `$${usd.toFixed(usd < 1 ? 4 : 2)}`;

export function usageOf({ inputTokens, outputTokens, usd }: NonNullable<Step["usage"]>): string {
  const tokens = say().tokens(countOf(inputTokens), countOf(outputTokens));
  return usd ? `${tokens} · ${dollarsOf(usd)}` : tokens;
}

/** `27/30 · 3 failed` */
export function progressOf({ total, done, failed }: NonNullable<Step["count"]>): string {
  const share = `${countOf(done)}/${countOf(total)}`;
  return failed > 0 ? `${share} · ${say().failedCount(countOf(failed))}` : share;
}

export function nameOf({ id, name, operator }: NonNullable<Gate["decision"]>["by"]): string {
  return operator ? say().operator : (name ?? id);
}

export const textOf = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

/** A code in the person's language. One that has no word, such as a host's own source, stays as it is. */
export const wordFor = (words: Record<string, string>, code: string): string =>
  Object.hasOwn(words, code) ? (words[code] ?? code) : code;

export const inputsText = (inputs: Record<string, unknown>): string =>
  Object.entries(inputs)
    .map(([name, value]) => `${name}=${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(" · ");

/** An error in one line. A script's ends with the last of what it printed, and the reason is in the last line of that. */
export function errorLine(error: string): string {
  const [first = "", ...rest] = error.trim().split("\n");
  const ending = /^.*?the (script|check) .*?:/.exec(first)?.[0];
  return ending && rest.length > 0 ? `${ending} ${rest.at(-1)?.trim()}` : first;
}

/** Which try this is, where it is not the first. A resume makes a new round in the store, but nothing was sent back. */
export function tryLabels({ round, resumed = 0, attempt }: Step): string[] {
  const words = say();
  return [
    round - resumed > 1 && words.round(round - resumed),
    resumed > 0 && words.resumed(resumed),
    attempt > 1 && words.attempt(attempt),
  ].filter((label) => label !== false);
}
