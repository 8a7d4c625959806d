import { expect, onTestFinished, test, vi } from "vitest";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { openApp, workflow } from "../support/app.js";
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
