import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";

const files = workflow("pay", [{ id: "ok", kind: "gate", notInitiator: true }], {
  allow: ["telegram:1", "telegram:2"],
});

test("a person who is named in the wrong way starts nothing as the operator", async () => {
  const app = await openApp(files);
  for (const options of [{ userId: "telegram:3" }, "telegram:3", 3, { user: null }, { user: 3 }, { user: { id: 3 } }])
    await expect(app.run("pay", {}, options)).rejects.toThrow(/The options of run are|A person is/);
  expect(await app.store.runs({ limit: 5 })).toEqual([]);
});

test("the initiator cannot approve by being named in another way", async () => {
  const app = await openApp(workflow("pay", [{ id: "ok", kind: "gate", notInitiator: true }]));
  const { id } = await app.run("pay", {}, { user: "telegram:1" });
  const approve = (by) => app.engine.send({ type: "decide", gate: { run: id }, choice: "approve", by });
  expect(await approve("telegram:1")).toMatchObject({ refused: "initiator" });
  for (const by of [1, { id: 1 }, { name: "Ann" }]) await expect(approve(by)).rejects.toThrow("A person is");
  expect((await approve("telegram:2")).refused).toBeUndefined();
  expect((await app.engine.follow(id)).status).toBe("done");
});

test("a command of the wrong shape is told the right one", async () => {
  const { engine } = await openApp(files);
  const by = "telegram:1";
  await expect(engine.send({ type: "approve", run: "pay-0001", by })).rejects.toThrow("one of start, decide");
  await expect(engine.send({ type: "decide", gate: "pay-0001", choice: "approve", by })).rejects.toThrow("{ run: ID }");
});
