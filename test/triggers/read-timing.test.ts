import { expect, test } from "vitest";
import { readTiming, takeTiming, withAnswer } from "../../src/system/read-timing.js";

const ZONE = "Asia/Taipei";
/** A Wednesday, at three in the afternoon there. */
const NOW = Date.parse("2030-01-02T15:00+08:00");

function read(text) {
  const reading = readTiming(text, NOW, ZONE);
  if (reading.unclear) return reading.unclear;
  const { at, cron, everyMs } = reading.timing;
  return cron ?? (at ? new Date(at + 8 * 3_600_000).toISOString().slice(5, 16) : `every ${everyMs / 60_000}`);
}

test.each([
  ["0 8 * * 1,2,3,4,5", "weekdays 8:00", "every weekday at 8", "Mon-Fri 8am", "at 8 on weekdays", "weekdays 8"],
  [
    "0 8 * * 1,2,3,4,5",
    "工作日8:00",
    "每个工作日早上八点",
    "每周一到周五8点",
    "工作日 ８：００",
    "every monday to friday at 08:00",
  ],
  ["30 19 * * *", "daily 19:30", "every day at 7:30 p.m.", "every evening at 7:30", "每天晚上七点半", "每晚7:30"],
  ["0 12 * * 0,6", "weekends at noon", "每周末中午12点", "every sat and sun 12pm"],
  ["0 0 * * *", "daily 12am", "every day at midnight", "每天0点"],
  ["0 10 * * 1,3,5", "mon, wed, fri 10:00", "每周一三五十点", "每周一、三、五上午10点"],
  ["0 10 * * 2", "tuesdays 10:00", "every week on tues at 10", "每周二十点", "每星期二10点"],
  ["0 9 15 * *", "monthly on the 15th at 9", "the 15th of every month 9:00", "每月15号9点", "每个月十五日上午九点"],
  ["*/15 9-17 * * mon-fri", "*/15 9-17 * * MON-FRI"],
  ["every 120", "every 2h", "every 2 hours", "每2小时", "每隔两个小时"],
  ["every 30", "every 30 minutes", "每半小时", "每三十分钟"],
  ["every 60", "hourly", "每小时"],
  ["01-03T09:00", "tomorrow 9:00", "9am tomorrow", "tomorrow morning at 9", "明天9点", "明早九点", "09:00", "9am"],
  [
    "01-02T20:00",
    "tonight at 8",
    "8pm",
    "20:00",
    "今晚八点",
    "this evening at 8",
    "2030-01-02T20:00",
    "2030-01-02 20:00",
  ],
  ["01-02T15:30", "in half an hour", "半小时后"],
  ["01-02T15:20", "in 20 minutes", "20m", "20分钟后", "二十分钟以后"],
  ["01-04T15:15", "friday 3:15pm", "周五下午三点一刻", "4 January 15:15", "1月4日15:15", "后天下午3点15分"],
  ["unread", "", "soon", "every 8", "9", "every 0m", "weekdays 25:00", "61 * * * *", "0 0 31 2 *", "* * * * * *"],
  ["unread", "every other monday 9:00", "weekdays 8:00 and 17:00", "daily 9:00 except sunday", "every week at 9"],
  ["unread", "every 2 weeks on monday 9:00", "tomorrow 9:00 or so", "tomorrow 9:00 Mars/Base", "每两周周一9点"],
  [
    "no-time-of-day",
    "tomorrow",
    "tomorrow morning",
    "every day",
    "weekdays",
    "every morning",
    "明天",
    "每周一",
    "明天下午",
  ],
  ["which-half", "tomorrow at 3", "weekdays 5:30", "每天3点", "at 9", "明天晚上12点", "every morning at 7pm"],
  ["unread", "tomorrow 9:00-10:00", "tomorrow 9am - 10", "in 2M", "every 1M", "thursday 4 January 9:00"],
  ["which-date", "3/4 9:00", "03-04-2030 9:00"],
  ["short-months", "monthly on the 31st at 9"],
  ["past", "today 9:00", "2 January 9:00", "31 December 9:00", "1月1日9点", "2029-01-01T09:00"],
])("%s is how these are read: %s, …", (expected, ...texts) => {
  expect(Object.fromEntries(texts.map((text) => [text, read(text)]))).toEqual(
    Object.fromEntries(texts.map((text) => [text, expected])),
  );
});

test("a zone's name after the time is the zone that it is read in", () => {
  expect(readTiming("weekdays 8:00 Europe/Paris", NOW, ZONE).zone).toBe("Europe/Paris");
  expect(read("tomorrow 9:00 UTC")).toBe("01-03T17:00");
});

test.each([
  ["tomorrow 9:00 call the bank", "tomorrow 9:00", "call the bank"],
  ["tomorrow 9:00 at the bank", "tomorrow 9:00", "at the bank"],
  ["tomorrow 9:00 am stand-up", "tomorrow 9:00 am", "stand-up"],
  ["tomorrow at 9 pm take 2 pills", "tomorrow at 9 pm", "take 2 pills"],
  ["in 20 minutes: tea", "in 20 minutes", "tea"],
  ["every 2h stretch", "every 2h", "stretch"],
  ["0 9 * * 1 plan the week", "0 9 * * 1", "plan the week"],
  ["明天下午3点半开会", "明天下午3点半", "开会"],
  ["每天8点，吃药", "每天8点", "吃药"],
  ["every day 10 push-ups", "every day", "10 push-ups"],
  ["every day at 10 walk", "every day at 10", "walk"],
  ["tomorrow 16:00 tea time", "tomorrow 16:00", "tea time"],
  ["tomorrow pay rent", "tomorrow", "pay rent"],
])("%s is a time and a text", (line, when, rest) => {
  expect(takeTiming(line, NOW, ZONE)).toEqual({ when, rest });
});

test.each([
  "call the bank tomorrow 9:00",
  "every 2h on weekdays stretch",
  "daily 8:00 and 20:00 pills",
  "daily 9:00 except sunday run",
  "tomorrow 9:00 PST call",
  "tomorrow 9:00-10:00 dentist",
  "9:00 every other day pills",
  "monday 9:00 every 2 weeks bins",
  "daily 9:00 for 5 days pills",
  "tomorrow 9:00 New York time call",
  "tomorrow 9:00 Europe/Pariss call",
])("it is not guessed where the time ends in: %s", (line) => {
  expect(takeTiming(line, NOW, ZONE)).toBeUndefined();
});

test.each([
  ["weekdays at 3", "pm", "0 15 * * 1,2,3,4,5"],
  ["weekdays at 3", "15:00", "0 15 * * 1,2,3,4,5"],
  ["每天3点", "下午3点", "0 15 * * *"],
  ["tomorrow", "16:00", "01-03T16:00"],
  ["soon", "in 20 minutes", "01-02T15:20"],
])("%s, and then %s, settles the time", (said, answer, expected) => {
  expect(read(withAnswer(said, answer, NOW, ZONE))).toBe(expected);
});
