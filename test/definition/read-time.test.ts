import { expect, test } from "vitest";
import { readTime } from "../../src/system/read-time.js";

/** A Saturday, 22:00 in New York and Sunday 11:00 in Taipei. New York's clocks go forward five hours later. */
const SAID_AT = Date.parse("2030-03-10T03:00:00Z");

test.each([
  ["tomorrow 9:00", "America/New_York", "2030-03-10T13:00:00.000Z"],
  ["tomorrow at 02:30", "America/New_York", "2030-03-10T07:30:00.000Z"],
  ["9am", "Asia/Taipei", "2030-03-11T01:00:00.000Z"],
  ["明天上午9点", "Asia/Taipei", "2030-03-11T01:00:00.000Z"],
  ["明天下午３點", "Asia/Taipei", "2030-03-11T07:00:00.000Z"],
  ["Friday 17:30", "Asia/Taipei", "2030-03-15T09:30:00.000Z"],
  ["in 6 hours", "America/New_York", "2030-03-10T09:00:00.000Z"],
  ["2030-07-01", "America/New_York", "2030-07-01T04:00:00.000Z"],
  ["2030-07-01T09:00", "America/New_York", "2030-07-01T13:00:00.000Z"],
  ["2030-07-01T09:00:00.250+02:00", "Asia/Taipei", "2030-07-01T07:00:00.250Z"],
  ["2030-07-01T09:00:00.250999+00:00", "Asia/Taipei", "2030-07-01T09:00:00.250Z"],
  ["2030-07-01T09:00:05.1Z", "Asia/Taipei", "2030-07-01T09:00:05.100Z"],
  ["tomorrow 3pm", "Asia/Taipei", "2030-03-11T07:00:00.000Z"],
  ["tonight at 9", "Asia/Taipei", "2030-03-10T13:00:00.000Z"],
  ["Friday 15 March 9:00", "UTC", "2030-03-15T09:00:00.000Z"],
  ["9 March 9:00", "Asia/Taipei", "2030-03-09T01:00:00.000Z"],
  ["3月9日9点", "Asia/Taipei", "2030-03-09T01:00:00.000Z"],
  ["9 February 9:00", "Asia/Taipei", "2031-02-09T01:00:00.000Z"],
])("%s in %s is %s", (text, zone, instant) => {
  expect(new Date(readTime(text, SAID_AT, zone).at).toISOString()).toBe(instant);
});

test.each([
  ["", "cannot be read"],
  ["not before Friday", "cannot be read"],
  ["Monday or Tuesday", "cannot be read"],
  ["tomorrow 25:00", "cannot be read"],
  ["03/04/2030", "the day or the month first"],
  ["03-04-2030 9:00", "the day or the month first"],
  ["tomorrow at 3", "either half of the day"],
  ["friday 5:30", "either half of the day"],
  ["tonight at 12", "either half of the day"],
  ["明天三点", "either half of the day"],
  ["今晚12点", "either half of the day"],
  ["last friday 9:00", "has passed"],
  ["tomorrow 9:00 CST", "several countries"],
  ["Thursday 15 March 9:00", "another day of the week"],
])("%j is not guessed at", (text, cause) => {
  expect(readTime(text, SAID_AT, "UTC").problem).toContain(cause);
});
