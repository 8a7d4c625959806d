import { expect, test } from "vitest";
import { readHistory, sessionSpace } from "../../src/steps/agent/history.js";
import { openApp } from "../support/app.js";
import { startModel } from "../support/model.js";
import { hostAgent, startRun } from "./harness.js";

const files = { "workflows/w.yaml": { mode: "session", description: "You are a diary.", prompt: "Sum up the day." } };

async function say(app, text, conversation = "test:1") {
  return app.engine.follow(await startRun(app, { source: "message", text, conversation }));
}

async function remember(app, count, size = 0) {
  const turnOf = (number) => ({ user: `Question ${number}`, assistant: `Answer ${number}`.padEnd(size, ".") });
  const space = sessionSpace("w", "test:1");
  const records = Array.from({ length: count }, (_, at) => ({
    space,
    key: String(at + 1).padStart(12, "0"),
    value: turnOf(at + 1),
  }));
  await app.engine.post({ records });
  return space;
}

test("each conversation has a history of its own, which outlasts a restart and leaves out failed turns", async () => {
  const model = await startModel(({ prompt }) =>
    /Fail|no answer/.test(prompt) ? "" : `Noted ${prompt.split("\n")[1]}`,
  );
  const before = await openApp({ ...files, ...model.files });
  const runs = [await say(before, "apples"), await say(before, "pears", "test:2"), await say(before, "Fail")];
  expect(runs[0].workspace).not.toBe(runs[1].workspace);
  await before.close();

  await say(await openApp({}, { home: before.config.home }), "plums");
  expect(model.requests.at(-1).messages.map(({ role, text }) => [role, text.split("\n").at(-1)])).toEqual([
    ["system", "You are a diary."],
    ["user", "apples"],
    ["assistant", "Noted apples"],
    ["user", "plums"],
  ]);
});

test("a trigger with no text gets the standing prompt, and an agent without history has it quoted", async () => {
  const { agents, turns } = hostAgent(() => "A quiet day.", {});
  const app = await openApp(files, { agents });
  await app.run("w");
  await app.run("w");
  expect(turns[1].prompt).toMatch(/^You are a diary\..*Sum up the day\..*A quiet day\..*Sum up the day\.$/s);
});

test("of 5,000 turns the newest that fit are sent in order, and the oldest is then deleted", async () => {
  const { agents, turns } = hostAgent(() => "Noted.", { history: true }, { contextTokens: 32_000 });
  const app = await openApp(files, { agents });
  const space = await remember(app, 5000);
  await say(app, "Next");
  const { history } = turns[0];
  expect(history.length).toBeGreaterThan(500);
  expect(history.length).toBeLessThan(1000);
  expect(history.map(({ user }) => user)).toEqual(history.map((_, at) => `Question ${5001 - history.length + at}`));
  const kept = (await readHistory(app.store, space, Infinity, [])).turns;
  expect([kept.length, kept[0].user, kept.at(-1).assistant]).toEqual([5000, "Question 2", "Noted."]);
});

test("a full history starts at the same turn for many messages, so that it stays cached", async () => {
  const { agents, turns } = hostAgent(() => "Noted.", { history: true }, { contextTokens: 8000 });
  const app = await openApp(files, { agents });
  await remember(app, 1000);
  for (let count = 0; count < 8; count++) await say(app, "Next");
  expect(new Set(turns.map(({ history }) => history[0].user)).size).toBeLessThanOrEqual(2);
});

test("one huge turn is shortened, not forgotten", async () => {
  const { agents, turns } = hostAgent(() => "Noted.", { history: true }, { contextTokens: 2000 });
  const app = await openApp(files, { agents });
  await remember(app, 2, 100_000);
  await say(app, "Next");
  expect(turns[0].history).toEqual([
    { user: "Question 2", assistant: expect.stringMatching(/^Answer 2\.{100,1000}…$/) },
  ]);
});

test("a model with a smaller context than we took it to have gets less history, and still answers", async () => {
  const overflow = { error: { message: "This model's maximum context length is 100 tokens" }, status: 400 };
  const model = await startModel(({ messages }) => (messages.length > 12 ? overflow : "Noted."));
  const app = await openApp({ ...files, ...model.files });
  await remember(app, 40);
  expect(await say(app, "Next")).toMatchObject({ status: "done", result: "Noted." });
  expect(model.requests.at(-1).messages.at(-2).text).toBe("Answer 40");
});
