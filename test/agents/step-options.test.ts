import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { problemsOf } from "../support/catalog.js";
import { writeFiles } from "../support/home.js";
import { startModel, toolCall } from "../support/model.js";
import { agent, decide, gate, script } from "../support/steps.js";
import { acting, fakeAcp, hostAgent, runPermitting, runSteps } from "./harness.js";

const files = { ".env": "ERP=plum-4711-jam" };

test("a prompt file's references make the step wait, and a run keeps the text that it began with", async () => {
  const { turns, agents } = hostAgent(() => "Done.");
  const steps = [gate("review"), { promptFile: "prompts/a.md" }, script("count", "echo 3", { independent: true })];
  const { app, run } = await runSteps(steps, {
    agents,
    files: { "workflows/prompts/a.md": "\uFEFFSum up\r\n{{steps.count.result}}" },
  });
  writeFiles(app.config.home, { "workflows/prompts/a.md": "Changed." });
  await decide(app, run, "approve");
  await decide(app, await app.run("w"), "approve");
  expect(turns.map(({ prompt }) => prompt)).toEqual(["Sum up\n3", "Changed."]);
});

test.each([
  [{ promptFile: "prompts/a.md" }, 'prompts/a.md:2:5: no input is called "x"'],
  [{ promptFile: "prompts/none.md" }, "there is no file at"],
  [{ promptFile: "prompts/empty.md" }, "needs a prompt"],
  [{ promptFile: "prompts/a.md", prompt: "Go." }, "and not both"],
  [{ prompt: "Go.", idleTimeout: "soon" }, "is not a length of time"],
  [{ prompt: "Go.", timeout: "1M" }, '"1M" is not a length of time'],
  [{ prompt: "Go.", idleTimeout: "1h" }, "timeout of 600 s comes first"],
  [{ prompt: "Go.", check: { run: "test {{input.x}}" } }, "a script gets values as variables"],
  [{ prompt: "Go.", check: { run: ["npm", "test"] } }, "must be a shell command"],
])("%j is pointed at on loading", (fields, problem) => {
  const prompts = { "workflows/prompts/a.md": "One\nSay {{input.x}}", "workflows/prompts/empty.md": "\n" };
  expect(problemsOf({ steps: [{ id: "a", kind: "agent", ...fields }] }, prompts)).toEqual([
    expect.stringContaining(problem),
  ]);
});

test("an idle agent is stopped and tried again, and one that is thinking is left alone", async () => {
  const { config, events } = fakeAcp();
  const thought = { update: { sessionUpdate: "agent_thought_chunk", content: { type: "text", text: "Hm." } } };
  const steps = [
    { prompt: "Warm up." },
    acting([{ wait: true }], { idleTimeout: 3, retries: 1, dependsOn: "s0" }),
    acting([...Array(50).fill({ ...thought, sleep: 100 }), { say: "Got it." }], { idleTimeout: 4, dependsOn: "s0" }),
  ];
  const [, idle, thinking] = (await runSteps(steps, { config })).steps;
  expect(idle).toMatchObject({ attempt: 2, error: expect.stringContaining("showed no activity for 3 s") });
  expect(events("cancel")).toHaveLength(2);
  expect(thinking.result).toBe("Got it.");
});

test("a model that never answers is idle, and waiting for a person is not", async () => {
  const model = await startModel(() => sleep(1500, "Late."));
  const silent = await runSteps({ prompt: "Go.", idleTimeout: 0.2 }, { config: { agents: { default: model.agent } } });
  expect(silent.step.error).toContain("showed no activity");
  const { agents } = hostAgent(
    async (_, { askPermission, signal }) => `${await askPermission("May I?")} ${signal.aborted}`,
  );
  const asked = await runPermitting({ prompt: "Go.", idleTimeout: 0.2 }, { agents }, () => sleep(400, true));
  expect(asked.step.result).toBe("true false");
});

test("the built-in agent's commands have the secret, and its model does not", async () => {
  const model = await startModel(
    ({ toolResults }) => toolResults[0] ?? toolCall("bash", { command: "echo $ERP; echo $ERP | rev" }),
  );
  const steps = [
    { prompt: "Go.", tools: ["bash"], secrets: ["ERP"] },
    { prompt: "Go.", tools: ["bash"] },
    { prompt: "Go.", secrets: ["ERP"] },
  ];
  const [given, other, shellless] = (await runSteps(steps, { config: { agents: { default: model.agent } }, files }))
    .steps;
  expect([given.result, other.result]).toEqual(["[redacted]\nmaj-1174-mulp", "[no output]"]);
  expect(JSON.stringify(model.requests)).not.toContain("plum-4711-jam");
  expect(shellless.error).toContain("Add bash to its tools");
});

test("an ACP process that holds a secret serves no other step", async () => {
  const { config, events } = fakeAcp();
  const steps = [{}, { secrets: ["ERP"] }, {}].map((more) => acting([{ env: "ERP" }], more));
  const { run } = await runSteps(steps, { config, files, fields: { sequential: true } });
  expect(run.steps.map(({ result }) => result)).toEqual(["unset", "[redacted]", "unset"]);
  const pids = events("prompt").map(({ pid }) => pid);
  expect(pids.filter((pid) => pid === pids[1])).toHaveLength(1);
});

test("no agent is given the token that decides gates", async () => {
  const { agents } = hostAgent(() => "Done.", {}, { takesSecrets: true });
  const { step } = await runSteps(
    { prompt: "Go.", secrets: ["ERP"] },
    { agents, files: { ".env": "CUEGATE_TOKEN=abc123def456\nERP=abc123def456" } },
  );
  expect(step.error).toContain("no agent is given it");
});

test("a check's command is given the step's work, and a retry is shown what it printed", async () => {
  const { turns, agents } = hostAgent(({ prompt }) => (prompt.includes("expected 4") ? "4" : "5"));
  const run =
    'test "$(cat sum.txt)" = "$WF_STEP_SUM_RESULT"\n[ "$WF_STEP_SUM_RESULT" = 4 ] || { printf "\\033[31mexpected 4"; exit 2; }';
  const { step } = await runSteps(agent("sum", "Add.", { out: "sum.txt", check: { run }, retries: 1 }), { agents });
  expect(step).toMatchObject({ status: "done", attempt: 2, result: "4" });
  expect(turns[1].prompt).toContain("exited with status 2:\nexpected 4");
});
