import { nextSlot } from "./cron-slots.js";
import { readLength, readTime } from "./read-time.js";
import { findTimeOfDay, withDigits, withHoursInDigits, withoutPartOfDay } from "./time-of-day.js";
import { isTimeZone } from "./time-zone.js";
import type { Timing } from "./timing.js";

const HALF_DAY_MS = 12 * 60 * 60_000;
const MAX_TIMING_LENGTH = 100;

/** Why words do not settle a time. Each is a question to put to whoever wrote them. */
export type Unclear = "unread" | "no-time-of-day" | "which-half" | "which-date" | "short-months" | "past";

export type TimingReading = { timing: Timing; zone: string } | { unclear: Unclear };

const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const UNITS: Record<string, string> = { 分: "m", 小: "h", 钟: "h", 天: "d", 周: "w", 星: "w" };
const REPEATS = /\b(every|each|daily|weekly|monthly|(week|work) ?days|weekends|[a-z]+days)\b|每|工作日|天天/;
const DAY_LIST = /\b(mon|tue|wed|thu|fri|sat|sun)[a-z]* ?(-|,|to|and) ?(mon|tue|wed|thu|fri|sat|sun)/;

/**
 * Reads `weekdays 8:00`, `tomorrow 9:00`, `every 2h` or a cron line, in English or Chinese, perhaps with a zone's name
 * after it. It never guesses: every word has to be understood.
 */
export function readTiming(given: string, now: number, usualZone: string): TimingReading {
  if (given.length > MAX_TIMING_LENGTH) return { unclear: "unread" };
  const written = given.normalize("NFKC").replace(/\s+/g, " ").trim();
  const [, before = "", named] = /^(.+) ([a-z]+\/[a-z][\w/+-]+|utc)$/i.exec(written) ?? [];
  const hasZone = named !== undefined && isTimeZone(named);
  const zone = hasZone ? named : usualZone;
  // In lower case, the month that "1M" may be could not be told from a minute.
  if (/\b\d+ ?M$/.test(written)) return { unclear: "unread" };
  const text = (hasZone ? before : written).toLowerCase();
  const timing = cronLine(text, now) ?? interval(text, now) ?? repeating(text) ?? once(text, now, zone);
  if (typeof timing === "string") return { unclear: timing };
  return "at" in timing && timing.at <= now ? { unclear: "past" } : { timing, zone };
}

function cronLine(text: string, now: number): Timing | Unclear | undefined {
  if (!/^([\d*][\d*,/-]* ){3}[\w*,/-]+ [\w*,/#-]+$/.test(text)) return undefined;
  try {
    return nextSlot(text, "UTC", now) === undefined ? "unread" : { cron: text };
  } catch {
    return "unread";
  }
}

function interval(text: string, now: number): Timing | undefined {
  const english = text
    .replace(/^(hourly|every hour|每个?小时)$/, "every 1h")
    .replace(/^(every minute|每分钟)$/, "every 1m");
  const [, words] = /^(?:every |每隔? ?)(.+)$/.exec(english) ?? [];
  const everyMs = words === undefined ? undefined : lengthOf(words);
  return everyMs ? { everyMs, from: now } : undefined;
}

/** Every number needs its unit: "every 8" may as well be a time of day. */
function lengthOf(words: string): number | undefined {
  const text = withDigits(words.replace(/^(half an hour|半个?(小时|钟头))$/, "30m"))
    .replace(/个?(分钟|小时|钟头|天|周|星期)/g, (_, unit: string) => UNITS[unit.charAt(0)] ?? "")
    .replace(/^an? /, "1 ");
  return /^(\d+(\.\d+)? ?[a-z]+ ?)+$/.test(text) ? readLength(text) || undefined : undefined;
}

function repeating(given: string): Timing | Unclear | undefined {
  if (!REPEATS.test(given) && !DAY_LIST.test(given)) return undefined;
  // Here a last number can only be the hour.
  const text = withEnglishDays(given.replace("midnight", "0:00"))
    .replace(/every (?=morning|afternoon|evening|night)/, "daily ")
    .replace(/(?<!\bat|\bthe|month|monthly) (\d{1,2})$/, " at $1");
  const time = findTimeOfDay(text);
  const days = daysIn(typeof time === "object" ? time.rest : withoutPartOfDay(text));
  if (time === undefined) return days === undefined ? "unread" : "no-time-of-day";
  if (typeof time === "string") return time;
  if (days === undefined) return "unread";
  return Number.parseInt(days, 10) > 28 ? "short-months" : { cron: `${time.minute} ${time.hour} ${days}` };
}

function withEnglishDays(text: string): string {
  const nameOf = (day: string): string => ` ${WEEKDAYS["日一二三四五六".indexOf(day.replace("天", "日"))]} `;
  const named = text
    .replace(/每([早晚])上?/, "每天$1上")
    .replace(/[周週]末/, " weekends ")
    .replace(/(?:[周週]|星期|礼拜)((?:[一二三四五六日天、,和到至](?![点點]))+)/g, (_, days: string) =>
      days.replace(/[一二三四五六日天]/g, nameOf),
    );
  return withDigits(named)
    .replace(/每个?月的? ?(\d+) ?[号號日]/, " monthly $1th ")
    .replace(/工作日/, " weekdays ")
    .replace(/每[天日]|天天/, " daily ")
    .replace(/[到至]/g, " to ")
    .replace(/每个?|[的和、]/g, " ");
}

/** The last three fields of a cron line. */
function daysIn(text: string): string | undefined {
  const words = text
    .replace(/\b(every|each|on|at|the|of|and)\b|[,&]/g, " ")
    .replace(/\b(week|work) ?days?\b/, "mon-fri")
    .replace(/\bweekends?\b/, "sat sun")
    .replace(/ *(-|\bto\b|\bthrough\b) */g, "-")
    .split(" ")
    .filter(Boolean);
  if (/^(day|daily)$/.test(words.join(" "))) return "* * *";
  if (words.some((word) => /^month(ly)?$/.test(word))) {
    const day = words.length === 2 ? Number(/\b(\d{1,2})(st|nd|rd|th)?\b/.exec(words.join(" "))?.[1]) : 0;
    return day >= 1 && day <= 31 ? `${day} * *` : undefined;
  }
  const days = words.filter((word) => !/^week(ly)?$/.test(word)).flatMap(weekdaysIn);
  return days.length === 0 || days.includes(-1) ? undefined : `* * ${[...new Set(days)].sort().join(",")}`;
}

/** A day or a range of days. What is neither gives -1. */
function weekdaysIn(word: string): number[] {
  const numberOf = (name: string): number =>
    name.length < 3 ? -1 : WEEKDAYS.findIndex((day) => `${day}s`.startsWith(name));
  const [first = -1, last = first, ...more] = word.split("-").map(numberOf);
  if (first < 0 || last < 0 || more.length > 0) return [-1];
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, index) => (first + index) % 7);
}

function once(given: string, now: number, zone: string): Timing | Unclear {
  const delay = lengthOf(given.replace(/^in | (later|from now)$|[以之]?[后後]$/, ""));
  if (delay) return { at: now + delay };
  const read = (words: string): Timing | Unclear => {
    const reading = readTime(words, now, zone);
    if ("at" in reading) return reading;
    return reading.problem.includes("month first") ? "which-date" : "unread";
  };
  if (/^\d{4}-\d\d-\d\dt\d/.test(given)) return read(given.toUpperCase());
  // The end of "9:00-10:00" would be taken for an offset from UTC.
  if (/(:\d\d|[ap]m|[点點]|\bat \d{1,2}) ?- ?\d/.test(given)) return "unread";
  const text = withHoursInDigits(given);
  const time = findTimeOfDay(text);
  if (typeof time === "string") return time;
  if (!time) {
    const day = read(withoutPartOfDay(text).trim());
    return typeof day === "string" ? day : "no-time-of-day";
  }
  const day = time.rest.replace(/\b(at|on|this)\b/g, "").trim();
  const twoDigits = (number: number): string => String(number).padStart(2, "0");
  const timing = read(`${day} ${twoDigits(time.hour)}:${twoDigits(time.minute)}`);
  // At three in the afternoon, "at 9" may be tonight or tomorrow morning.
  const mayBeSooner = day === "" && time.isBare && typeof timing === "object" && "at" in timing;
  return mayBeSooner && timing.at - HALF_DAY_MS > now ? "which-half" : timing;
}

/** What would go on to qualify a time, so that the words before it are not all of that time. */
const QUALIFIER =
  /^((and|or|to|at|on|in|from|every|but) )?(the )?(\d{1,2}(:\d\d| ?[ap]m\b|[点點]|st\b|nd\b|rd\b|th\b)|except\b|until\b|starting\b|tomorrow\b|next (week|month)|(week|mon|tues|wednes|thurs|fri|satur|sun)days?\b|weekends?\b|(utc|gmt|[ecmp][sd]?t|ces?t|bst|ist|jst)\b|除了|直到|[和到至]\d)/i;

/** How often or for how long, as in "every other day" and "for 5 days". */
const RHYTHM = /^(every|each|for) (other |\d+ |an? |two |three )?(hour|day|week|month|year)s?\b/i;
/** A zone in a form that is not read: a misspelt name, or a city's time. */
function beginsWithZone(text: string): boolean {
  const [, city] = /^(\w+(?: \w+)?) time\b/i.exec(text) ?? [];
  const isOfCity = (zone: string): boolean => zone.toLowerCase().endsWith(`/${city?.toLowerCase().replace(" ", "_")}`);
  return (
    /^(africa|america|asia|australia|europe|pacific)\/\w|^(北京|台北|香港)(时间|時間)/i.test(text) ||
    (city !== undefined && Intl.supportedValuesOf("timeZone").some(isOfCity))
  );
}

/** Parts "tomorrow 9:00 call Ann" into its time and the rest. Undefined when it is not clear where the time ends. */
export function takeTiming(line: string, now: number, zone: string): { when: string; rest: string } | undefined {
  let best: { when: string; rest: string; reading: string } | undefined;
  for (let end = 1; end <= Math.min(line.length, MAX_TIMING_LENGTH); end++) {
    // Chinese has no spaces, so a time may end anywhere but inside a word or a number.
    if (/\s$/.test(line.slice(0, end)) || /^[\w:./+-]\w|^\w[:./+-]\w/.test(line.slice(end - 1))) continue;
    const when = line.slice(0, end);
    // The number in "every day 10 push-ups" is no hour.
    if (/(?<!\ba)\p{L} ?\d{1,2}$/iu.test(when)) continue;
    // The "every" of "monday 9:00 every 2 weeks" belongs to what follows.
    if (/\b(every|each)$/i.test(when)) continue;
    const read = readTiming(when, now, zone);
    if ("unclear" in read && read.unclear === "unread") continue;
    const reading = JSON.stringify(read);
    // Words that change nothing, such as the "at the" of "9:00 at the bank", are the text's.
    if (reading === best?.reading && !/([ap]\.?m\.?|o'clock|morning|evening|[分钟整])$/i.test(when)) continue;
    best = { when, rest: line.slice(end).replace(/^[\s,:，：、]+/, ""), reading };
  }
  if (!best || QUALIFIER.test(best.rest) || RHYTHM.test(best.rest) || beginsWithZone(best.rest)) return undefined;
  return { when: best.when, rest: best.rest };
}

/** Unclear words with what was said when they were asked about: "weekdays at 3" with "pm", with "15:00", or anew. */
export function withAnswer(said: string, answer: string, now: number, zone: string): string {
  const days = said.replace(/(at )?(\d{1,2}|[一二两三四五六]|十[一二]?)(:\d\d|[点點].*)?$/, "").trim();
  const completions = [`${said} ${answer}`, `${days} ${answer}`].map((text) => text.trim());
  return completions.find((text) => "timing" in readTiming(text, now, zone)) ?? answer;
}
