import { expect, test } from "vitest";
import { openApp } from "../support/app.js";
import { planOf, problemsOf } from "../support/catalog.js";
import { startModel, toolCall } from "../support/model.js";
import { agent, decide, gate, map, script, stepOf } from "../support/steps.js";
import { acting, appWith, fakeAcp, hostAgent, runSteps } from "./harness.js";

const ACROSS_A_GATE = [agent("plan", "Plan it."), gate("review"), agent("build", "Build it.", { continue: "plan" })];

async function acrossRestart(steps, options) {
  const first = await appWith(steps, options);
  const waiting = await first.run("w");
  await first.close();
  return decide(await openApp({}, { home: first.config.home }), waiting, "approve");
}

test("the built-in agent is sent what it was asked, read and answered, after a gate and a restart", async () => {
  const model = await startModel(({ prompt, toolResults }) => {
    if (prompt === "Build it.") return "Built.";
    return toolResults.length > 0 ? "The plan." : toolCall("read_file", { path: "notes.txt" });
  });
  const files = { "workspaces/w/notes.txt": "Use oak." };
  const run = await acrossRestart(ACROSS_A_GATE, { config: { agents: { default: model.agent } }, files });
  expect(run.result).toBe("Built.");
  expect(model.requests.at(-1).messages.map(({ role, text }) => [role, text])).toEqual([
    ["user", expect.stringMatching(/^Plan it\..*read_file.*notes.txt.*Use oak\./s)],
    ["assistant", "The plan."],
    ["user", "Build it."],
  ]);
});

test("a conversation that is too long for the model is summed up, and not dropped", async () => {
  const model = await startModel(({ prompt }) =>
    prompt === "Plan it." ? `Use oak. ${"x ".repeat(9000)}` : "Oak, in short.",
  );
  const config = { agents: { default: { ...model.agent, contextTokens: 4000 } } };
  const steps = [agent("plan", "Plan it.", { tools: [] }), agent("build", "Build it.", { continue: "plan" })];
  const { run } = await runSteps(steps, { config });
  expect(run.status).toBe("done");
  expect(model.requests[1].prompt).toContain("Use oak.");
  expect(model.requests.at(-1).prompt).toMatch(/Oak, in short\..*Build it\./s);
});

test.each([
  ["resume", { sessionCapabilities: { resume: {} } }],
  ["load", { loadSession: true }],
])(
  "an ACP agent's own session is opened by %s after a restart, and what it replays is no answer",
  async (way, capabilities) => {
    const { config, events } = fakeAcp({ capabilities });
    const build = { ...ACROSS_A_GATE[2], ...acting([{ sleep: 30 }, { say: "Built." }]) };
    const run = await acrossRestart([...ACROSS_A_GATE.slice(0, 2), build], { config });
    expect(run.result).toBe("Built.");
    expect(events(way)).toMatchObject([{ sessionId: "session-0", cwd: run.workspace }]);
    expect(events("session")).toHaveLength(1);
    expect(events("prompt")[1].blocks[0].text).toBe(build.prompt);
  },
);

test.each([
  ["has no way to open a session", {}],
  ["has lost its session", { capabilities: { loadSession: true }, forgets: true }],
])("an ACP agent that %s has the conversation quoted", async (_, settings) => {
  const { config, events } = fakeAcp(settings);
  expect((await acrossRestart(ACROSS_A_GATE, { config })).status).toBe("done");
  expect(events("prompt")[1].blocks[0].text).toMatch(
    /<user>\nPlan it\.\n<\/user>\n<you>\nDone\.\n<\/you>.*Build it\./s,
  );
});

test("a map's items that continue one step never share its session, and each item's own chain is whole", async () => {
  const { config, events } = fakeAcp({ capabilities: { sessionCapabilities: { resume: {} } } });
  const body = [
    agent("draft", "Draft {{item}}.", { continue: "plan" }),
    agent("polish", "Polish {{item}}.", { continue: "draft" }),
  ];
  const { run } = await runSteps([agent("plan", "Plan it."), map("each", ["a", "b"], body)], { config });
  expect(run.status).toBe("done");
  const sent = (text) => events("prompt").find(({ blocks }) => blocks[0].text.endsWith(text));
  expect(new Set(["Plan it.", "Draft a.", "Draft b."].map((text) => sent(text).sessionId)).size).toBe(3);
  for (const item of ["a", "b"]) {
    expect(sent(`Draft ${item}.`).blocks[0].text).toContain("Plan it.");
    expect(sent(`Polish ${item}.`).sessionId).toBe(sent(`Draft ${item}.`).sessionId);
  }
});

test("a chain is quoted once each, with the revised round and a person's edit", async () => {
  let count = 0;
  const { turns, agents } = hostAgent(() => `Answer ${++count}.`, {});
  const steps = [
    agent("study", "Study it."),
    agent("plan", "Plan it.", { continue: "study" }),
    gate("review", { reviseTo: "plan", edit: ["plan"] }),
    agent("build", "Build it.", { continue: "plan" }),
  ];
  const { app, run } = await runSteps(steps, { agents });
  await decide(app, run, "revise", { feedback: "Shorter." });
  await decide(app, run, "approve", { values: { plan: "My own plan." } });
  expect(turns.at(-1).prompt.match(/(Study|Plan|Build) it|Answer \d|Shorter|My own plan/g)).toEqual([
    "Study it",
    "Answer 1",
    "Plan it",
    "Shorter",
    "Answer 3",
    "My own plan",
    "Build it",
  ]);
});

test("after a step that was skipped, a new conversation begins, and the step says so", async () => {
  const { turns, agents } = hostAgent(() => "Built.", {});
  const steps = [
    agent("plan", "Plan it.", { when: '"{{run.id}}" = "none"' }),
    agent("build", "Build it.", { continue: "plan" }),
  ];
  const { run } = await runSteps(steps, { agents });
  expect(turns).toMatchObject([{ prompt: "Build it." }]);
  expect(stepOf(run, "build").notes.join()).toContain("began a new conversation");
});

test("it is the same agent that goes on, unless the step names a persona", () => {
  const roles = { coder: { identity: "A coder", agent: "big" }, critic: { identity: "A critic" } };
  const steps = [
    agent("last", "Go.", { continue: "next" }),
    agent("next", "Go.", { continue: "first" }),
    agent("first", "Go.", { role: "coder", tools: ["bash"], model: "opus" }),
    agent("judge", "Go.", { continue: "last", role: "critic" }),
  ];
  const [last, , , judge] = planOf({ roles, steps }).steps;
  expect(last).toMatchObject({ role: "coder", tools: ["bash"], model: "opus", agent: "big", needs: ["next"] });
  expect([judge.role, judge.agent, judge.tools]).toEqual(["critic", "big", undefined]);
});

test.each([
  [[agent("a", "Go.", { continue: "plam" }), agent("plan")], 'no step is called "plam" (did you mean "plan"?)'],
  [[script("s"), agent("a", "Go.", { continue: "s" })], '"s" is no agent step'],
  [[agent("a", "Go.", { continue: "b" }), agent("b", "Go.", { continue: "a" })], "in a cycle"],
  [[map("each", [1], agent("in")), agent("a", "Go.", { continue: "in" })], "runs once for each item"],
])("a continue that leads nowhere is refused at load (%#)", (steps, problem) => {
  expect(problemsOf({ steps })).toEqual([expect.stringContaining(problem)]);
});
