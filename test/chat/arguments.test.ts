import fc from "fast-check";
import { expect, test } from "vitest";
import { commandNames, nameForCommand } from "../../src/chat/command-names.js";
import { parseArguments, takeOptions, takeWord } from "../../src/chat/intake/arguments.js";
import { RateLimit } from "../../src/chat/intake/rate-limit.js";

const scale = Number(process.env.CUEGATE_SOAK_SCALE ?? 1);
const SEEDED = { seed: 20_270_101, numRuns: 500 * scale };
const NAMES = ["topic", "max_items", "主题"];
const parse = (line) => {
  const { values, ...rest } = parseArguments(line, NAMES);
  return { values: Object.fromEntries(values), ...rest };
};
const madeOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 30 });
const noise = madeOf(..."\"'“”‘’„«»「」[]{}\\= \n\tab😀\0\ud83d", "topic=", "__proto__=", "主题＝");

test.each([
  ["topic=AI max_items=3", { topic: "AI", max_items: "3" }, ""],
  ["topic=“big cats” Max-Items=‘3’", { topic: "big cats", max_items: "3" }, ""],
  ['topic=”same way” max_items="mixed up”', { topic: "same way", max_items: "mixed up" }, ""],
  ["topic='it's fine'", { topic: "it's fine" }, ""],
  ['topic="say \\"hi\\" now"', { topic: 'say "hi" now' }, ""],
  ["主题＝「大 猫」", { 主题: "大 猫" }, ""],
  ["topic=C:\\new\\table", { topic: "C:\\new\\table" }, ""],
  ["topic=https://example.com/?a=b", { topic: "https://example.com/?a=b" }, ""],
  ['topic=["a ]", {"b": 1}] max_items=', { topic: '["a ]", {"b": 1}]', max_items: "" }, ""],
  ["what's  new,\nif x=1?", {}, "what's  new,\nif x=1?"],
  ["'tis the season max_items=2", { max_items: "2" }, "'tis the season"],
  ['"a topic=b c"', {}, "a topic=b c"],
  ["https://example.com/?a=b", {}, "https://example.com/?a=b"],
  ["tpic=AI", { tpic: "AI" }, ""],
])("reads %j", (line, values, text) => {
  expect(parse(line)).toEqual({ values, text, problems: [] });
});

test.each([
  ['topic="big cats', "unclosed"],
  ["topic=[1, 2", "unclosed"],
  ["topic=a Topic=b", "repeated"],
])("names the problem in %j", (line, kind) => {
  expect(parse(line).problems).toEqual([{ kind, name: "topic" }]);
});

test("options count only at the start, so feedback may hold anything", () => {
  const [options, rest] = takeOptions('gate="a b" round=2 use round=3, "please', ["gate", "round"]);
  expect([Object.fromEntries(options), rest]).toEqual([{ gate: "a b", round: "2" }, 'use round=3, "please']);
  expect(takeWord(" “weekly report”  a=1 ")).toEqual(["weekly report", "a=1"]);
});

test("any value in quotes comes back as it was", () => {
  const value = fc.oneof(noise, fc.string({ unit: "binary" })).filter((text) => !text.endsWith("\\"));
  const property = fc.property(fc.dictionary(fc.constantFrom(...NAMES), value, { noNullPrototype: true }), (values) => {
    const line = Object.entries(values).map(([name, text]) => `${name}="${text.replaceAll('"', '\\"')}"`);
    expect(parse(line.join(" "))).toEqual({ values, text: "", problems: [] });
  });
  fc.assert(property, SEEDED);
});

test("prose stays as it was typed", () => {
  const property = fc.property(madeOf(..."ab '\"“$`;|&<>(){}[]\\\n😀", "x=1"), (rest) => {
    expect(parse(`so ${rest}`)).toEqual({ values: {}, text: `so ${rest}`.trim(), problems: [] });
  });
  fc.assert(property, SEEDED);
});

test("noise never throws, and gives nothing that was not typed", () => {
  const property = fc.property(noise, (line) => {
    const { values, text } = parseArguments(line, NAMES);
    expect([...values.values(), text].join("").length).toBeLessThanOrEqual(line.length);
    for (const value of values.values()) expect(line.replaceAll("\\", "")).toContain(value.replaceAll("\\", ""));
    expect(takeOptions(line, NAMES)[1].length).toBeLessThanOrEqual(line.length);
  });
  fc.assert(property, { ...SEEDED, numRuns: 2000 * scale });
});

// Work that grew with the square of these would outlast the test's timeout many times over.
test.each(['"a ', "“a ", "a", "a=1 ", "x topic=[] "])("gets through a megabyte of %j", (unit) => {
  const { values, text } = parseArguments(unit.repeat(2 ** 20 / unit.length), NAMES);
  expect(values.size + text.length).toBeGreaterThan(0);
});

test("every workflow gets a valid command of its own, which leads back to it", () => {
  const name = fc.oneof(madeOf(..."aB-_ 周é1"), fc.constantFrom("wf", "start", "a".repeat(40))).filter(Boolean);
  const property = fc.property(fc.uniqueArray(name, { maxLength: 8 }), (names) => {
    const commands = commandNames(names, "ascii");
    expect(new Set(commands.values()).size).toBe(names.length);
    for (const [workflow, command] of commands) {
      expect(command).toMatch(/^[a-z0-9_]{1,32}$/);
      expect(nameForCommand(command, names)).toBe(workflow);
    }
  });
  fc.assert(property, SEEDED);
});

test("the rate limit slides over a minute, by when things were sent", () => {
  const limit = new RateLimit();
  const taken = [0, 1, 59, 60, 60.5, 200].map((seconds) => limit.take("ann", 2, seconds * 1000));
  expect(taken).toEqual([true, true, false, true, false, true]);
});
