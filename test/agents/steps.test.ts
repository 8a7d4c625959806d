import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { appWith, cancel, hostAgent, runSteps, startRun } from "./harness.js";

const roles = {
  r: { identity: "I am R.", systemPrompt: "Unused.", prepare: "Get ready.", execute: "Work.", report: "Tell." },
};
const verdict = { ok: "bool" };
const inOrder =
  (...replies) =>
  () =>
    replies.shift();

describe("stages and reports", () => {
  test("the result is the work, and the stored transcript is exactly what was sent", async () => {
    const { agents, turns } = hostAgent(inOrder("Ready.", "The work.", { text: "Reported.", report: { ok: true } }));
    const { step, transcript } = await runSteps(
      { role: "r", prompt: "Go.", outputs: verdict },
      { agents, fields: { roles } },
    );
    expect(step).toMatchObject({ result: "The work.", outputs: { ok: true } });
    expect(transcript).toMatchObject(turns.map(({ stage, prompt }) => ({ stage, prompt, system: "I am R." })));
  });

  test("a report that came early is not asked for again", async () => {
    const { agents } = hostAgent(inOrder("Ready.", { text: "The work.", report: { ok: true } }, "I already did."));
    const { step } = await runSteps({ role: "r", prompt: "Go.", outputs: verdict }, { agents, fields: { roles } });
    expect(step).toMatchObject({ result: "The work.", outputs: { ok: true } });
  });

  test("a bad report is repaired without redoing the work, and `out` holds the work alone", async () => {
    const { agents, turns } = hostAgent(inOrder('The work.\n{"ok":"sure"}', "Hm.", '{"ok":true}'), {});
    const { step, run } = await runSteps({ prompt: "THE TASK", outputs: verdict, out: "a.md" }, { agents });
    expect(step).toMatchObject({ result: "The work.", outputs: { ok: true } });
    expect(readFileSync(join(run.workspace, "a.md"), "utf8")).toBe("The work.");
    expect(turns.map(({ stage, prompt }) => [stage, prompt.includes("THE TASK")])).toEqual([
      ["execute", true],
      ["repair", false],
      ["repair", false],
    ]);
  });

  test("after two repairs the step fails, and a retry is told why", async () => {
    const { agents, turns } = hostAgent(() => ({ text: "Work.", report: { ok: 1 } }));
    const { step } = await runSteps({ prompt: "Go.", outputs: verdict, retries: 1 }, { agents });
    expect(step).toMatchObject({ status: "failed", error: expect.stringMatching(/after 2 repairs: ok: .*boolean/) });
    expect(turns).toHaveLength(8);
    expect(turns[4].prompt).toMatch(/last attempt failed\n\n.*unusable/);
  });

  test("an agent that reports and forgets the work for `out` is asked for it, and must give it", async () => {
    const reported = { text: "", report: { ok: true } };
    const { agents } = hostAgent(inOrder(reported, "The work.", reported, "", ""));
    const step = { prompt: "Go.", outputs: verdict };
    const { steps } = await runSteps(
      [
        { ...step, out: "a.md" },
        { ...step, out: "b.md" },
      ],
      { agents, fields: { sequential: true } },
    );
    expect(steps).toMatchObject([
      { result: "The work." },
      { status: "failed", error: expect.stringContaining("empty") },
    ]);
  });

  test("a file that the agent wrote itself is kept, even with no words", async () => {
    const { agents } = hostAgent((_turn, { workspace }) => writeFileSync(join(workspace, "a.md"), "Mine.") ?? "");
    const { step, run } = await runSteps({ prompt: "Go.", out: "a.md" }, { agents });
    expect([step.status, readFileSync(join(run.workspace, "a.md"), "utf8")]).toEqual(["done", "Mine."]);
  });

  test("a revised agent gets its previous answer and the feedback, though its prompt names neither", async () => {
    const { agents, turns } = hostAgent(inOrder("First draft.", "Second draft."));
    const { app, run } = await runSteps([{ prompt: "Go." }, { kind: "gate", reviseTo: "s0" }], { agents });
    const by = { id: "operator", operator: true };
    await app.engine.send({
      type: "decide",
      gate: { run: run.id },
      choice: "revise",
      feedback: "Use {{input.x}}.",
      by,
    });
    await app.engine.follow(run.id);
    expect(turns[1].prompt).toMatch(/First draft\..*Use \{\{input\.x\}\}\./s);
  });

  test("what an agent lacks is a hint and a note, never a failure", async () => {
    const { agents, turns } = hostAgent(() => "Done.", {});
    const fields = { roles: { r: { identity: "R.", tools: ["browser"], skills: ["juggling"] } } };
    const { step } = await runSteps({ role: "r", prompt: "Go." }, { agents, fields });
    expect(step).toMatchObject({
      status: "done",
      notes: [expect.stringContaining("browser"), expect.stringContaining("juggling")],
    });
    expect(turns[0].prompt).toContain('the tool "browser", the skill "juggling"');
  });

  test.each([
    [" \n", "reply was empty"],
    [{ answer: "Hi" }, "must resolve to an object with `text`"],
  ])("the reply %j fails the step", async (reply, cause) => {
    const { step } = await runSteps(
      { prompt: "Go." },
      hostAgent(() => reply),
    );
    expect(step).toMatchObject({ status: "failed", result: null, error: expect.stringContaining(cause) });
  });

  test("a key in a reply or an error is stored nowhere", async () => {
    const key = "sk-very-secret-key";
    const { agents } = hostAgent(({ prompt }) => (prompt.includes("Fail") ? Promise.reject(new Error(key)) : key));
    const { run, app } = await runSteps([{ prompt: "Say it." }, { prompt: "Fail." }], {
      agents,
      env: { OPENAI_API_KEY: key },
    });
    expect(run.steps).toMatchObject([{ result: "[redacted]" }, { error: "[redacted]" }]);
    const stored = ["cuegate.db", "cuegate.db-wal"].map((name) => readFileSync(join(app.config.home, name), "latin1"));
    expect([stored.join().includes("Say it."), stored.join().includes(key)]).toEqual([true, false]);
  });

  test("a workflow whose agent is not configured is refused with the line to add", async () => {
    const app = await appWith({ prompt: "Go.", agent: "constructor" });
    await expect(app.run("w")).rejects.toThrow("agents: { constructor: { model:");
  });
});

describe("limits", () => {
  function heldAgent() {
    const held = [];
    return {
      held,
      ...hostAgent(
        (_turn, { signal }) =>
          new Promise((resolve) => {
            held.push(() => resolve("Done."));
            signal.addEventListener("abort", () => resolve("Stopped."));
          }),
      ),
    };
  }

  test.each([
    ["maxAgents", { maxAgents: 2 }, {}],
    ["max_concurrent", {}, { max_concurrent: 2 }],
  ])("%s holds over all runs", async (_name, config, role) => {
    let [now, most] = [0, 0];
    const { agents } = hostAgent(async () => {
      most = Math.max(most, ++now);
      await expect.poll(() => most).toBeGreaterThan(1);
      now--;
      return "Done.";
    });
    const fields = { concurrency: "parallel", roles: { r: { identity: "R.", ...role } } };
    const app = await appWith(Array(4).fill({ role: "r", prompt: "Go." }), { agents, config, fields });
    expect(await Promise.all([app.run("w"), app.run("w")])).toMatchObject([{ status: "done" }, { status: "done" }]);
    expect(most).toBe(2);
  });

  test("waiting for a slot is not on the step's clock", async () => {
    const { agents } = hostAgent(({ prompt }, { signal }) =>
      prompt === "Quick."
        ? "Done."
        : new Promise((resolve) => signal.addEventListener("abort", () => resolve("Late."))),
    );
    const steps = [
      { prompt: "Hang.", timeout: 3 },
      { prompt: "Quick.", timeout: 2.5 },
    ];
    const { run } = await runSteps(steps, { agents, config: { maxAgents: 1 } });
    expect(run.steps).toMatchObject([
      { status: "failed", result: null, error: expect.stringContaining("timed out") },
      { status: "done" },
    ]);
  });

  test("cancelling a run gives back its slot and its place in the line", async () => {
    const { agents, held } = heldAgent();
    const app = await appWith([{ prompt: "One." }, { prompt: "Two." }], { agents, config: { maxAgents: 1 } });
    const first = await startRun(app);
    await expect.poll(() => held.length).toBe(1);
    await cancel(app, first);
    await app.engine.follow(first);
    const second = await startRun(app);
    for (const count of [2, 3]) {
      await expect.poll(() => held.length).toBe(count);
      held.at(-1)();
    }
    expect(await app.engine.follow(second)).toMatchObject({ status: "done" });
  });

  test.each([{ tokens: 200 }, { usd: 1 }])(
    "usage adds up per step and run, and a budget of %j stops the run",
    async (budget) => {
      const { agents, turns } = hostAgent(() => ({
        text: "Done.",
        usage: { inputTokens: 100, outputTokens: 10, usd: 0.5 },
      }));
      const { run, step } = await runSteps(Array(4).fill({ prompt: "Go." }), {
        agents,
        fields: { budget, sequential: true },
      });
      expect(turns).toHaveLength(2);
      expect(step.usage).toEqual({ inputTokens: 100, outputTokens: 10, usd: 0.5 });
      expect(run).toMatchObject({
        usage: { inputTokens: 200, outputTokens: 20, usd: 1 },
        error: expect.stringContaining("budget"),
      });
    },
  );
});
