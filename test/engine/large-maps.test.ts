import { expect, test } from "vitest";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { openApp, workflow } from "../support/app.js";
import { call, gate, map } from "../support/steps.js";

const items = [...Array(60).keys()];
const capabilities = { echo: ({ value }) => value };
const echo = (id) => call(id, "echo", { value: "{{item}}" });
const decide = (app, run, item, choice) =>
  app.engine.send({ type: "decide", gate: { run, step: `each[${item}]/keep` }, choice, by: THE_OPERATOR.user });

test("two processes take turns in deciding a large map of gates, and each sees what the other did", async () => {
  const first = await openApp(workflow("flow", [map("each", items, [gate("keep")])]));
  const second = await openApp({}, { home: first.config.home, start: false });
  const { id } = await first.run("flow");
  for (const item of items) {
    const [one, other] = item % 3 ? [first, second] : [second, first];
    expect((await decide(one, id, item, item % 20 ? "reject" : "approve")).refused).toBeUndefined();
    if (item % 7 === 0) expect((await decide(other, id, item, "approve")).refused).toBeDefined();
  }
  expect(await first.engine.follow(id)).toMatchObject({ status: "done", result: "[0,20,40]" });
});

test("pages of a map's steps join up in the order of its items, wherever they are cut", async () => {
  const app = await openApp(workflow("flow", [map("each", items.slice(0, 12), [echo("a"), echo("b")])]), {
    capabilities,
  });
  const { id } = await app.run("flow");
  const keys = [];
  for (let offset = 0; offset < 30; offset += 5) {
    const { total, steps } = await app.operations.as(THE_OPERATOR).innerSteps(id, { under: "each", offset, limit: 5 });
    expect(total).toBe(24);
    keys.push(...steps.map(({ key }) => key));
  }
  expect(keys).toEqual(items.slice(0, 12).flatMap((item) => [`each[${item}]/a`, `each[${item}]/b`]));
});
