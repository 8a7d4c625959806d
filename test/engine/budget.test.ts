import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { startModel, toolCall, withUsage } from "../support/model.js";
import { agent, fileIn, map, script, sendAndFollow, statusesOf } from "../support/steps.js";

const AT_ONCE = 5;
const BUDGET = { tokens: 1000 };
const items = [map("each", { range: 20 }, [agent("work")], { concurrency: AT_ONCE })];

test.each([
  ["the run's", workflow("flow", items, { budget: BUDGET })],
  [
    "a child's",
    {
      ...workflow("flow", [{ id: "w", kind: "workflow", call: "inner" }]),
      ...workflow("inner", items, { budget: BUDGET }),
    },
  ],
])("agents in flight share %s budget, and pass it by at most one request each", async (_, files) => {
  const model = await startModel(() => withUsage(toolCall("list_files"), 90, 10));
  const app = await openApp({ ...model.files, ...files });
  const run = await app.run("flow");
  expect(run).toMatchObject({ status: "partial-failed", error: expect.stringContaining("budget") });
  expect(model.requests.length).toBeGreaterThanOrEqual(10);
  expect(model.requests.length).toBeLessThan(10 + AT_ONCE);
});

const costly = () => {
  const asked = [];
  const open = async ({ step }) => ({
    traits: {},
    ask: async () => asked.push(step) && { text: "ok", usage: { inputTokens: 1000, outputTokens: 0 } },
  });
  return { asked, agents: { default: { open } } };
};
const onFailure = [agent("explain"), script("tidy", 'echo "$WF_RUN_ERROR" >> tidied')];

test("onFailure runs once the budget is used up, without its agent steps, and a resume goes on", async () => {
  const { asked, agents } = costly();
  const steps = [agent("a"), script("b"), agent("c")];
  const app = await openApp(workflow("flow", steps, { sequential: true, budget: BUDGET, onFailure }), { agents });
  const run = await app.run("flow");
  expect(run).toMatchObject({ status: "partial-failed", error: "the budget of 1000 tokens is used up" });
  expect(statusesOf(run)).toMatchObject({ a: "done", explain: "skipped", tidy: "done" });
  expect([asked, fileIn(run, "tidied")]).toEqual([["a"], "the budget of 1000 tokens is used up\n"]);
  expect((await sendAndFollow(app, { type: "resume", run: run.id })).status).toBe("done");
  expect(asked).toEqual(["a", "c"]);
});

test("a restart during that onFailure finishes it, and starts none of the steps that were stopped", async () => {
  const { asked, agents } = costly();
  const waits = script("tidy", "touch begun; until [ -e go ]; do sleep 0.02; done", { idempotent: true });
  const steps = [agent("a"), script("b", "touch ran-b")];
  const app = await openApp(workflow("flow", steps, { sequential: true, budget: BUDGET, onFailure: [waits] }), {
    agents,
  });
  const { run } = await app.engine.send({
    type: "start",
    workflow: "flow",
    inputs: {},
    trigger: { source: "library" },
  });
  await expect.poll(() => existsSync(join(run.workspace, "begun"))).toBe(true);
  await app.close(0);
  writeFiles(run.workspace, { go: "" });
  const ended = await (await openApp({}, { home: app.config.home, agents })).engine.follow(run.id);
  expect([ended.status, statusesOf(ended).tidy, asked]).toEqual(["partial-failed", "done", ["a"]]);
  expect(existsSync(join(run.workspace, "ran-b"))).toBe(false);
});
