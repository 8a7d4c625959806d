import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { appWith, hostAgent, runSteps } from "../agents/harness.js";
import { workflow } from "../support/app.js";
import { startModel, toolCall, withUsage } from "../support/model.js";

const DOWN = 'The agent "default" stayed down, so "spare" took the step.';
const failure = (status, message) => ({ error: { message, type: "error" }, status, retryAfter: 0 });

describe("a fallback", () => {
  async function runWith(first, second, step = {}) {
    const [main, spare] = [await startModel(first), await startModel(second)];
    const agents = { default: { ...main.agent, fallback: "spare" }, spare: { ...spare.agent, fallback: "default" } };
    return { ...(await runSteps({ prompt: "Go.", ...step }, { config: { agents } })), main, spare };
  }

  test.each([
    [429, "Slow down"],
    [402, "Insufficient Balance"],
  ])("takes the step after a lasting %i, and the step says so", async (status, words) => {
    const { step } = await runWith(() => failure(status, words), "From the spare.");
    expect(step.result).toBe("From the spare.");
    expect(step.notes).toEqual([expect.stringContaining(words), DOWN]);
  });

  test("is told what the first agent had already done, and both agents' tokens count", async () => {
    const { step, run, spare } = await runWith(
      ({ toolResults }) =>
        toolResults.length > 0
          ? failure(429, "Slow down")
          : withUsage(toolCall("write_file", { path: "a", content: "A" }), 10, 1),
      () => withUsage("Finished.", 20, 2),
    );
    expect(spare.requests[0].prompt).toContain('write_file {"path":"a","content":"A"} gave "Wrote a."');
    expect(step).toMatchObject({ result: "Finished.", usage: { inputTokens: 30, outputTokens: 3 } });
    expect(readFileSync(join(run.workspace, "a"), "utf8")).toBe("A");
  });

  test.each([
    ["half of the step's timeout", { timeout: 10 }],
    ["the step's idleTimeout", { idleTimeout: 4 }],
  ])("takes the step from a server that says nothing for %s", async (_name, limit) => {
    const main = await startModel(({ prompt }) => (prompt === "Go." ? new Promise(() => {}) : "Warm."));
    const spare = await startModel(({ prompt }) => (prompt === "Go." ? "From the spare." : "Warm."));
    const agents = { default: { ...main.agent, fallback: "spare" }, spare: spare.agent };
    // The first steps load the client and meet the servers, so that the last has its time to itself.
    const steps = [
      { prompt: "Hello." },
      { prompt: "Hello.", agent: "spare" },
      { prompt: "Go.", dependsOn: ["s0", "s1"], ...limit },
    ];
    const { run } = await runSteps(steps, { config: { agents } });
    expect(run.steps[2]).toMatchObject({
      result: "From the spare.",
      notes: [expect.stringContaining("sent nothing"), DOWN],
    });
  });

  test("does not hide a wrong key", async () => {
    const { step, spare } = await runWith(() => failure(401, "Bad key"), "From the spare.");
    expect([step.error, spare.requests]).toEqual([expect.stringContaining("(401): Bad key"), []]);
  });

  test("that is down too fails the step with both causes, though the two name each other", async () => {
    const { step } = await runWith(
      () => failure(402, "No credit here"),
      () => failure(402, "Nor here"),
    );
    expect(step.error).toMatch(/No credit here.*The fallback "spare" failed too.*Nor here/);
  });
});

describe("a budget in dollars", () => {
  const budget = { usd: 1 };
  const model = { model: "m", baseUrl: "http://127.0.0.1:9/v1" };
  const priced = { ...model, price: { input: 3, output: 15 } };

  test.each([
    ["a model with no price", { default: model }, /"default", as its price is not known.*price: \{ input/],
    ["a fallback with no price", { default: { ...priced, fallback: "spare" }, spare: model }, /"spare"/],
    ["an ACP agent that states no cost", { default: { acp: ["codex-acp"] } }, /price is not known/],
    ["a command", { default: { command: ["cat"] } }, /reports no usage/],
  ])("is refused before the start for %s", async (_name, agents, cause) => {
    const app = await appWith({ prompt: "Go." }, { config: { agents }, fields: { budget } });
    await expect(app.run("w")).rejects.toThrow(cause);
  });

  test.each([
    ["the parent's", { budget }, {}, 1],
    ["the child's own", {}, { budget }, 1],
    ["neither", {}, {}, 0],
  ])("reaches a child's agent when it is %s", async (_name, fields, childFields, problems) => {
    const files = workflow("child", [{ id: "a", kind: "agent", prompt: "Go." }], childFields);
    const app = await appWith(
      { kind: "workflow", call: "child" },
      { config: { agents: { default: model } }, fields, files },
    );
    const { plan } = (await app.engine.workflows()).find(({ name }) => name === "w");
    expect(app.engine.missing(plan)).toHaveLength(problems);
  });

  test("stops a tool loop by the agent's price", async () => {
    const { agent } = await startModel(() => withUsage(toolCall("list_files"), 100_000, 20_000));
    const config = { agents: { default: { ...agent, price: priced.price } } };
    const { step } = await runSteps({ prompt: "Go." }, { config, fields: { budget } });
    expect(step).toMatchObject({ error: expect.stringContaining("budget"), usage: { usd: 1.2 } });
  });

  test("says so when a host's agent used tokens and stated no cost", async () => {
    const { agents } = hostAgent(() => ({ text: "Done.", usage: { inputTokens: 5, outputTokens: 5 } }));
    const { step } = await runSteps({ prompt: "Go." }, { agents, fields: { budget } });
    expect(step.notes).toEqual([expect.stringContaining("budget.usd")]);
  });
});
