import type { ParsedResult } from "chrono-node/en";
import ms from "ms";
import { loadChineseDates, loadEnglishDates } from "./lazy-packages.js";
import { quoted } from "./shorten.js";
import { findTimeOfDay, withHoursInDigits } from "./time-of-day.js";
import { offsetsOf } from "./time-zone.js";

const DAY = 86_400_000;
const MAX_DURATION_MS = 3650 * DAY;
const MAX_TIME_LENGTH = 200;
/** What may stand around a time without changing it. Anything else that is left over was not understood. */
const FILLER = /\b(at|on|by|until|the)\b|[\s,.，。在于於到]/gi;
const NUMERIC_DATE = /(?<![\d/.:-])(\d{1,2})(?:[/.]|-(?=\d{1,2}-\d))(\d{1,2})(?!\d|\s*[ap]m)/i;
/** China and Chicago share one of these, and India, Ireland and Israel the other. */
const SHARED_ZONE_NAME = /\b[CI]ST\b/i;
const PAST_WEEKDAY = /\b(last|past)\s+(mon|tue|wed|thu|fri|sat|sun)(?!th\b)/i;
/** A date without its year that passed this lately is not meant for next year. */
const LATELY_MS = 7 * DAY;

export type TimeReading = { at: number } | { problem: string };

/** Seconds, or a length such as `90s` or `1h30m`, of up to ten years. */
export function readLength(text: string): number | undefined {
  // To many a lone `1M` is a month, and as a minute it would expire a gate before anyone had seen it.
  if (/^[\d.]+ *M$/.test(text)) return undefined;
  const parts = /^[\d.]+$/.test(text) ? [`${text}s`] : text.slice(0, 90).split(/(?<=[a-z])\s*(?=\d)/i);
  const total = parts.reduce((sum, part) => sum + ms((part || "?") as ms.StringValue), 0);
  return total >= 0 && total <= MAX_DURATION_MS ? Math.ceil(total) : undefined;
}

/** A time in ISO 8601, or in English or Chinese words, as it was meant at `saidAt` by someone in `zone`. It never guesses. */
export function readTime(given: string, saidAt: number, zone: string | undefined): TimeReading {
  // The parser takes a fraction of a second for a count of milliseconds, and many programs print six digits.
  const text = given
    .trim()
    .normalize("NFKC")
    .replace(/(?<=:\d\d\.)\d+/, (digits) => `${digits}00`.slice(0, 3));
  const shown = quoted(given.trim());
  const unread = { problem: `${shown} cannot be read as a time; write it as "tomorrow 9:00" or 2030-01-31T09:00` };
  if (text.length > MAX_TIME_LENGTH) return unread;
  const doubt = doubtAbout(text);
  if (doubt) return { problem: `${shown} ${doubt}` };
  const offsetAt = offsetsOf(zone);
  const { casual } = /\p{sc=Han}/u.test(text) ? loadChineseDates() : loadEnglishDates();
  const reference = { instant: new Date(saidAt), timezone: offsetAt(saidAt) / 60_000 };
  const [found, ...others] = casual.parse(text, reference, { forwardDate: true });
  const rest = found && text.slice(0, found.index) + text.slice(found.index + found.text.length);
  if (!found || found.end || others.length > 0 || rest?.replace(FILLER, "") !== "") return unread;
  const { start } = found;
  const reading = clockReading(found, saidAt + offsetAt(saidAt));
  if (start.isCertain("weekday") && start.isCertain("day") && new Date(reading).getUTCDay() !== start.get("weekday"))
    return { problem: `${shown} names a date that is on another day of the week` };
  // "In two hours" and a time with an offset are instants. Anything else is a reading of the zone's clocks.
  if (start.isCertain("timezoneOffset")) return { at: reading - (start.get("timezoneOffset") ?? 0) * 60_000 };
  const guess = reading - offsetAt(reading - DAY);
  const at = reading - offsetAt(guess);
  // A time that the clocks skip is taken as they were before the change.
  return { at: offsetAt(at) === offsetAt(guess) ? at : guess };
}

/** What the parser would settle by a guess. It holds at any time and in any zone, so it can be checked ahead. */
function doubtAbout(text: string): string | undefined {
  const [, first = 0, second = 0] = NUMERIC_DATE.exec(text)?.map(Number) ?? [];
  if (Math.min(first, second) > 0 && Math.max(first, second) <= 12 && first !== second)
    return "can be read with the day or the month first; write the month's name, or YYYY-MM-DD";
  if (PAST_WEEKDAY.test(text)) return "can mean a day that has passed, or the last of its month; write the date";
  if (SHARED_ZONE_NAME.test(text)) return "names a zone that several countries have; write its offset, such as +08:00";
  const withoutOffset = text.toLowerCase().replace(/\+\d{1,2}:\d\d$|(?<=gmt|utc)-\d{1,2}:\d\d$/, "");
  if (findTimeOfDay(withHoursInDigits(withoutOffset)) === "which-half")
    return "can be in either half of the day; add am or pm, or write it as 03:00 or 15:00";
  return undefined;
}

/** What a wall clock would show, counted as if it were UTC, as `now` is. A date with its year alone means its beginning. */
function clockReading({ start, text }: ParsedResult, now: number): number {
  const part = (name: Parameters<typeof start.get>[0]): number => start.get(name) ?? 0;
  const dayIn = (year: number): number => Date.UTC(year, part("month") - 1, part("day"));
  const hasJustPassed = !start.isCertain("year") && dayIn(part("year") - 1) > now - LATELY_MS;
  const day = dayIn(part("year") - Number(hasJustPassed));
  if (start.isCertain("year") && !start.isCertain("hour") && /\d{4}/.test(text)) return day;
  return day + ((part("hour") * 60 + part("minute")) * 60 + part("second")) * 1000 + part("millisecond");
}
