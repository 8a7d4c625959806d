import { LRUCache } from "lru-cache";
import { loadCron } from "./lazy-packages.js";
import { offsetsOf } from "./time-zone.js";

const SECOND = 1000;
const DAY = 86_400_000;
/** A fifth Friday in February comes once in 28 years. */
const HORIZON = 40 * 366 * DAY;

/**
 * The first slot of a cron line after an instant, or undefined if it has none. node-cron reads the line and matches
 * the days. Clock changes are settled here, because it drops a time that does not exist and the hour that repeats.
 * A time in a skipped hour fires as the clocks change. A repeated hour fires twice only for a line that runs every hour.
 */
export function nextSlot(line: string, zone: string | undefined, after: number): number | undefined {
  const pattern = patterns.memo(line);
  const offsetAt = offsetsOf(zone);
  let from = Math.floor(after / SECOND) * SECOND;
  let offset = offsetAt(from);
  for (;;) {
    const reading = nextReading(pattern, from + offset);
    if (reading === undefined) return undefined;
    const slot = reading - offset;
    if (offsetAt(slot) !== offset) {
      const change = changeBetween(from, slot, (at) => offsetAt(at) === offset);
      offset = offsetAt(change);
      if (reading < change + offset) return change;
      from = change - SECOND;
      continue;
    }
    const earlier = offsetAt(slot - DAY);
    const isRepeat = earlier > offset && offsetAt(reading - earlier) === earlier;
    if (!isRepeat || pattern.hours === 24) return slot;
    from = slot;
  }
}

interface Pattern {
  /** Each field in rising order. */
  fields: [hours: number[], minutes: number[], seconds: number[]];
  hours: number;
  months: number[];
  matches(reading: number): boolean;
}

/** Reading a line takes far longer than finding its next slot. */
const patterns = new LRUCache<string, Pattern>({ maxSize: 5000, sizeCalculation: () => 1, memoMethod: readPattern });

function readPattern(line: string): Pattern {
  const cron = loadCron();
  const { hour, minute, second, month } = cron.parse(line);
  const rising = (values: number[]): number[] => [...new Set(values)].sort((a, b) => a - b);
  // A task is the library's only public matcher. Destroying it takes it off the library's list, and it still matches.
  const task = cron.createTask(line, () => {}, { timezone: "UTC" });
  void task.destroy();
  return {
    fields: [rising(hour), rising(minute), rising(second)],
    hours: new Set(hour).size,
    months: month,
    matches: (reading) => task.match(new Date(reading)),
  };
}

/** A reading is what a wall clock shows, counted as if it were UTC. */
function nextReading({ fields, months, matches }: Pattern, after: number): number | undefined {
  for (let day = after - (after % DAY); day < after + HORIZON; day += DAY) {
    if (!months.includes(new Date(day).getUTCMonth() + 1)) continue;
    const time = firstTime(fields, after - day);
    if (time !== undefined && matches(day + time)) return day + time;
  }
  return undefined;
}

function firstTime([hours, minutes, seconds]: Pattern["fields"], after: number): number | undefined {
  for (const hour of hours.filter((one) => (one + 1) * 3600 * SECOND > after)) {
    for (const minute of minutes) {
      const start = (hour * 60 + minute) * 60 * SECOND;
      const second = seconds.find((one) => start + one * SECOND > after);
      if (second !== undefined) return start + second * SECOND;
    }
  }
  return undefined;
}

function changeBetween(start: number, end: number, isUnchanged: (at: number) => boolean): number {
  let [low, high] = [start, end];
  while (high - low > SECOND) {
    const middle = low + Math.floor((high - low) / 2 / SECOND) * SECOND;
    if (isUnchanged(middle)) low = middle;
    else high = middle;
  }
  return high;
}
