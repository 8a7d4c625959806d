import { nextSlot } from "./cron-slots.js";

/** When something is to happen: once, at the slots of a cron line, or at even intervals after an instant. */
export type Timing = { at: number } | { cron: string } | { everyMs: number; from: number };

/** The first time after an instant. Undefined when there is no more. */
export function nextTime(timing: Timing, zone: string | undefined, after: number): number | undefined {
  if ("at" in timing) return timing.at > after ? timing.at : undefined;
  if ("cron" in timing) return nextSlot(timing.cron, zone, after);
  const { everyMs, from } = timing;
  return from + (Math.floor((after - from) / everyMs) + 1) * everyMs;
}

export function nextTimes(timing: Timing, zone: string | undefined, after: number, count: number): number[] {
  const times: number[] = [];
  while (times.length < count) {
    const next = nextTime(timing, zone, times.at(-1) ?? after);
    if (next === undefined) break;
    times.push(next);
  }
  return times;
}
