import type { ParsedResult } from "chrono-node/en";
import ms from "ms";
import { loadChineseDates, loadEnglishDates } from "./lazy-packages.js";
import { quoted } from "./shorten.js";
import { offsetsOf } from "./time-zone.js";

const DAY = 86_400_000;
const MAX_DURATION_MS = 3650 * DAY;
const MAX_TIME_LENGTH = 200;
/** What may stand around a time without changing it. Anything else that is left over was not understood. */
const FILLER = /\b(at|on|by|until|the)\b|[\s,.，。在于於到]/gi;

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
  const text = given.trim().normalize("NFKC");
  const shown = quoted(given.trim());
  const unread = { problem: `${shown} cannot be read as a time; write it as "tomorrow 9:00" or 2030-01-31T09:00` };
  if (text.length > MAX_TIME_LENGTH) return unread;
  const [, first, second] = /(?<![\d/.-])(\d{1,2})[/.](\d{1,2})(?![\d]|\s*[ap]m)/i.exec(text) ?? [];
  if (first && Number(first) <= 12 && Number(second) <= 12 && Number(second) > 0 && Number(first) !== Number(second)) {
    return { problem: `${shown} can be read with the day or the month first; write the month's name, or YYYY-MM-DD` };
  }
  const offsetAt = offsetsOf(zone);
  const { casual } = /\p{sc=Han}/u.test(text) ? loadChineseDates() : loadEnglishDates();
  const reference = { instant: new Date(saidAt), timezone: offsetAt(saidAt) / 60_000 };
  const [found, ...others] = casual.parse(text, reference, { forwardDate: true });
  const rest = found && text.slice(0, found.index) + text.slice(found.index + found.text.length);
  if (!found || found.end || others.length > 0 || rest?.replace(FILLER, "") !== "") return unread;
  // "In two hours" and a time with an offset are instants. Anything else is a reading of the zone's clocks.
  if (found.start.isCertain("timezoneOffset")) return { at: found.start.date().getTime() };
  const reading = clockReading(found);
  const guess = reading - offsetAt(reading - DAY);
  const at = reading - offsetAt(guess);
  // A time that the clocks skip is taken as they were before the change.
  return { at: offsetAt(at) === offsetAt(guess) ? at : guess };
}

/** What a wall clock would show, counted as if it were UTC. A date alone means its beginning. */
function clockReading({ start, text }: ParsedResult): number {
  const part = (name: Parameters<typeof start.get>[0]): number => start.get(name) ?? 0;
  const day = Date.UTC(part("year"), part("month") - 1, part("day"));
  if (start.isCertain("year") && !start.isCertain("hour") && /\d{4}/.test(text)) return day;
  return day + ((part("hour") * 60 + part("minute")) * 60 + part("second")) * 1000 + part("millisecond");
}
