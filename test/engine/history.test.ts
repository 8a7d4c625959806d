import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { cuegate, cuegateJson } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";
import { startModel, withUsage } from "../support/model.js";
import { agent, decide, gate, script, sendAndFollow } from "../support/steps.js";

const DAY_MS = 24 * 3_600_000;
const idsIn = async (app) => (await app.store.runs({ limit: 99 })).map(({ run }) => run.id);

/** Gives a function that puts the clock this many days from now. */
function movableClock() {
  const { now } = Date;
  const clock = vi.spyOn(Date, "now");
  onTestFinished(() => clock.mockRestore());
  return (days) => clock.mockImplementation(() => now() + Math.round(days * DAY_MS));
}

async function start(app, more = {}) {
  const { run } = await app.engine.send({
    type: "start",
    workflow: "flow",
    inputs: {},
    trigger: { source: "library" },
    ...more,
  });
  return app.engine.follow(run.id);
}

describe("the history", () => {
  test("is counted from a run's end, so one that waited long outlasts those that ended meanwhile", async () => {
    const flow = workflow("flow", [gate("g")], { concurrency: "parallel" });
    const app = await openApp({ ...flow, "cuegate.yaml": { history: 2, historyDays: 0 } });
    const slow = await app.run("flow");
    for (const _ of [2, 3, 4]) await decide(app, await app.run("flow"), "approve");
    await decide(app, slow, "approve");
    await expect.poll(() => idsIn(app)).toEqual(["flow-0004", "flow-0001"]);
  });

  test("keeps every run for historyDays, and then a bot prunes it, with its uploads, though no other ends", async () => {
    const moveClock = movableClock();
    const flow = workflow("flow", [script("a")], { concurrency: "parallel" });
    const first = await openApp({ ...flow, "cuegate.yaml": { history: 1 } });
    const { home } = first.config;
    for (const name of ["a", "b", "c"]) await start(first, { attachments: [{ name, bytes: Buffer.from(name) }] });
    moveClock(6.9);
    await first.close();
    const app = await openApp({}, { home });
    expect(await idsIn(app)).toHaveLength(3);
    moveClock(7.1);
    await expect.poll(() => idsIn(app)).toEqual(["flow-0003"]);
    await expect.poll(() => readdirSync(join(home, "workspaces/flow"))).toEqual(["flow-0003"]);
  });

  test("removes a session's upload that a later one of the same name had displaced", async () => {
    const model = await startModel();
    const config = { ...model.files["cuegate.yaml"], history: 1, historyDays: 0 };
    const app = await openApp({ "workflows/flow.yaml": { mode: "session" }, "cuegate.yaml": config });
    const trigger = { source: "library", text: "Look" };
    for (const text of ["1", "2", "3"])
      await start(app, { trigger, attachments: [{ name: "note.txt", bytes: Buffer.from(text) }] });
    const run = await app.engine.view("flow-0003");
    const notes = () => readdirSync(run.workspace, { recursive: true }).filter((name) => name.endsWith("note.txt"));
    await expect.poll(notes).toEqual(["uploads/note.txt"]);
  });

  test("gives up a run's data, and keeps who decided what, and what was used", async () => {
    const model = await startModel(() => withUsage("The private draft.", 1200, 30));
    const steps = [agent("draft"), gate("g", { title: "Pay 10?", reviseTo: "draft" })];
    const agents = { default: { ...model.agent, price: { input: 200, output: 0 } } };
    const config = { agents, history: 1, historyDays: 0 };
    const app = await openApp({
      ...workflow("flow", steps, { sequential: true }),
      ...workflow("broken", [script("a", "false")]),
      "cuegate.yaml": config,
    });
    const first = await app.run("flow");
    await decide(app, first, "revise", { feedback: "Make it 9" });
    await decide(app, first, "approve");
    await decide(app, await app.run("flow"), "reject");
    await app.run("broken");
    await expect.poll(() => idsIn(app)).not.toContain(first.id);

    const { home } = app.config;
    const { stdout } = await cuegate(home, ["show", first.id]);
    expect(stdout).toMatch(/round 1: revise by operator at .*: Make it 9\n +Pay 10\?\n.*round 2: approve by operator/);
    expect(JSON.stringify(await app.store.prunedRun(first.id))).not.toContain("private");
    const used = { inputTokens: 3600, outputTokens: 90, usd: expect.closeTo(0.72) };
    expect(await cuegateJson(home, ["usage"])).toMatchObject({
      total: { runs: 3, failures: 1, ...used },
      workflows: [
        { name: "flow", runs: 2, failures: 0, ...used, days: expect.any(Array) },
        { name: "broken", runs: 1, failures: 1, inputTokens: 0 },
      ],
      people: [{ runs: 3, ...used }],
      agents: [{ name: "default", runs: 3, failures: 0, ...used }],
    });
    expect((await cuegate(home, ["usage", "--since", "1w"])).stdout).toMatch(/^flow +2 +0 .* 3,600 +90 +\$0\.7200$/m);
  });
});

describe("usage", () => {
  test("is by day and person, leaves out time at a gate, and is an admin's to read", async () => {
    const moveClock = movableClock();
    moveClock(-3);
    const app = await openApp(workflow("flow", [script("a", "sleep 0.05"), gate("g")], { sequential: true }));
    const run = await start(app);
    moveClock(0);
    await decide(app, run, "approve");
    await start(app, { trigger: { source: "cron" } });
    const { admin } = app.operations.as({ user: { id: "operator", operator: true } });
    const { days, people, total } = await admin.usage(0);
    expect([days.map(({ runs }) => runs), people.length]).toEqual([[1, 1], 2]);
    expect(total.ms).toBeGreaterThanOrEqual(100);
    expect(total.ms).toBeLessThan(DAY_MS);
    expect((await admin.usage(Date.now() - DAY_MS)).people).toMatchObject([{ name: "cron", runs: 1 }]);
    await expect(app.operations.as({ user: { id: "telegram:8" } }).admin.usage(0)).rejects.toThrow(/allowed|admin/);
  });

  test("refuses a --since that is no period or date", async () => {
    const { exitCode, stderr } = await cuegate(makeHome(), ["usage", "--since", "2030-02-31"]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining("such as 30d")]);
  });
});

test("admins hear of a schedule's failure once, and again when it changes, comes back or is resumed", async () => {
  const fails = script(
    "a",
    'test ! -s ../../cause || { echo "$WF_RUN_ID at $(date +%T.%N): $(cat ../../cause)" >&2; exit 1; }',
  );
  const app = await openApp(
    { ...workflow("flow", [fails], { quiet: true }), "cuegate.yaml": { admins: ["telegram:1"] } },
    { start: false },
  );
  const told = async () =>
    (await app.store.outbox({ conversation: "telegram:1" })).flatMap(({ notice, run }) =>
      notice.kind === "ended" ? [run] : [],
    );
  for (const cause of ["disk full", "disk full", "no route", "no route", "", "no route", "no route"]) {
    writeFiles(app.config.home, { cause });
    await start(app, { trigger: { source: "cron" } });
  }
  expect(await told()).toEqual(["flow-0001", "flow-0003", "flow-0006"]);
  await sendAndFollow(app, { type: "resume", run: "flow-0007" });
  expect((await told()).at(-1)).toBe("flow-0007");
});
