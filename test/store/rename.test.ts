import { expect, onTestFinished, test, vi } from "vitest";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { openApp, workflow } from "../support/app.js";
import { cuegate } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { script } from "../support/steps.js";
import { renameContract } from "./rename-contract.js";

renameContract(() => ({}));

test("a slot that was missed under the old name is caught up under the new one", async () => {
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true, now: new Date("2030-01-01T08:00Z") });
  onTestFinished(() => void vi.useRealTimers());
  const first = await openApp(workflow("old", [script("a")], { triggers: [{ cron: "0 9 1 * *", timezone: "UTC" }] }));
  await first.close();
  vi.setSystemTime(new Date("2030-01-01T09:20Z"));
  const app = await openApp({}, { home: first.config.home, start: false });
  await app.operations.as(THE_OPERATOR).admin.rename("old", "new");
  await app.start();
  await expect.poll(async () => (await app.store.runs({ limit: 5 })).map(({ run }) => run.id)).toEqual(["new-0001"]);
});

test.each([
  ["old.yaml", "# Mine\r\nsteps:\r\n  - { id: a, kind: script, run: echo hi }\r\n"],
  ["old.md", "---\n  steps: [{ id: a, kind: script, run: echo hi }]\n---\nNotes\n"],
  ["old.json", JSON.stringify({ steps: [script("a", "echo hi")] }, null, 2)],
])("%s, which has no name field, can take a name that no file can have", async (file, text) => {
  const app = await openApp({ [`workflows/${file}`]: text });
  const { admin } = app.operations.as(THE_OPERATOR);
  expect(await admin.rename("old", "Q1/Q2 report")).toMatchObject({ name: "Q1/Q2 report" });
  expect((await app.run("Q1/Q2 report")).result).toBe("hi");
});

test("the command prints a renamed webhook's address as it is to be called", async () => {
  const triggers = [{ webhook: { secret: "a-long-enough-secret-4471" } }];
  const { stderr } = await cuegate(makeHome(workflow("old", [script("a")], { triggers })), [
    "rename",
    "old",
    "Q1 report",
  ]);
  expect(stderr).toContain("Its webhook is now /hooks/Q1%20report.");
});
