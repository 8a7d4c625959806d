import { describe, expect, test } from "vitest";
import { LateAnswers } from "../../adapters/agents/acp/late-answers.js";
import { scopeOf } from "../../src/agent/tool-policy.js";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { openServer } from "../http/server.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { cuegate } from "../support/command.js";
import { startModel, toolCall } from "../support/model.js";
import { latch } from "../support/streaming-model.js";
import { acting, appWith, fakeAcp, hostAgent, startRun } from "./harness.js";

const tell = (app, run, text, step = undefined) =>
  app.operations.as({ ...THE_OPERATOR, conversation: "test:1" }).send({ type: "tell", run, text, step });
const openWait = (app, run) => until(async () => (await app.store.openWaits({ run }))[0], "a wait");

describe("a message to an agent at work", () => {
  test("gets a turn of its own when it comes during the last one, and that answer is the result", async () => {
    const told = latch();
    const { turns, agents } = hostAgent(({ prompt }) =>
      prompt.includes("French") ? "Bonjour" : told.then(() => "Hello"),
    );
    const app = await appWith({ prompt: "Greet" }, { agents });
    const run = await startRun(app);
    await until(() => turns.length, "the first turn");
    // From another process.
    expect((await cuegate(app.config.home, ["tell", run, "In", "French"])).exitCode).toBe(0);
    await until(async () => (await app.engine.view(run)).steps[0].told, "the message");
    await app.engine.send({ type: "tell", run, text: "Please", by: THE_OPERATOR.user });
    told.open();
    expect((await app.engine.follow(run)).result).toBe("Bonjour");
    expect(turns[1].prompt).toContain("In French\n\nPlease");
  });

  test("is told again to the attempt that follows a failure and a resume", async () => {
    const told = latch();
    const { turns, agents } = hostAgent(() =>
      turns.length > 1 ? "Done" : told.then(() => Promise.reject(new Error("down"))),
    );
    const app = await appWith({ prompt: "Greet" }, { agents });
    const run = await startRun(app);
    await until(() => turns.length, "the first turn");
    await tell(app, run, "In French");
    told.open();
    await app.engine.follow(run);
    await app.engine.send({ type: "resume", run, by: THE_OPERATOR.user });
    expect((await app.engine.follow(run)).status).toBe("done");
    expect(turns.map(({ prompt }) => prompt.includes("In French"))).toEqual([false, true]);
  });

  test("is said to have come too late when only the report is left", async () => {
    const told = latch();
    const { turns, agents } = hostAgent(({ stage }) => (stage === "report" ? told.then(() => '{"n": 1}') : "One"));
    const app = await appWith({ prompt: "Count", outputs: { n: "int" } }, { agents });
    const run = await startRun(app);
    await until(() => turns.length === 2, "the report's turn");
    await tell(app, run, "Count to two");
    told.open();
    expect((await app.engine.follow(run)).steps[0].notes).toEqual([expect.stringContaining("Count to two")]);
    expect(await app.store.outbox({ run })).toMatchObject([
      { conversation: "test:1", notice: { kind: "unheard", why: "too-late" } },
    ]);
  });

  test("can be passed on to a later step", async () => {
    const told = latch();
    const { turns, agents } = hostAgent(() => told.then(() => "Done"));
    const app = await appWith([{ prompt: "Write" }, { prompt: "Review. They said: {{steps.s0.told}}" }], { agents });
    const run = await startRun(app);
    await until(() => turns.length, "the first turn");
    await tell(app, run, "In French");
    told.open();
    await app.engine.follow(run);
    expect(turns.at(-1).prompt).toMatch(/They said:.*In French/s);
  });

  test("is refused when it is empty, too long, or for a step with no agent at work", async () => {
    const app = await appWith({ kind: "gate", title: "Go?" });
    const { id } = await app.run("w");
    const answers = [await tell(app, id, " "), await tell(app, id, "x".repeat(20_001)), await tell(app, id, "Hi")];
    expect(answers.map(({ refused }) => refused)).toEqual(["bad-message", "bad-message", "no-agent"]);
  });

  test("stops an ACP agent's turn once its call has ended, and goes on in the same session", async () => {
    const fake = fakeAcp({ name: "opencode" });
    const ended = { sessionUpdate: "tool_call_update", toolCallId: "call", status: "completed" };
    const call = { kind: "execute", rawInput: { command: "make" } };
    const app = await appWith(acting([{ ask: call }, { update: ended }, { wait: true }]), { config: fake.config });
    const run = await startRun(app, { source: "http" });
    const { token } = await openWait(app, run);
    await tell(app, run, "Use ninja");
    expect(fake.events("cancel")).toEqual([]);
    await app.engine.send({ type: "permit", token, allow: true, by: THE_OPERATOR.user });
    expect(await app.engine.follow(run)).toMatchObject({ status: "done", result: "Done." });
    expect(fake.events("prompt")[1]).toMatchObject({
      sessionId: "session-0",
      blocks: [{ text: expect.stringContaining("Use ninja") }],
    });
    const log = (await app.engine.activity(run)).filter(({ type }) => type.startsWith("tool-"));
    expect(log).toMatchObject([{ type: "tool-call", input: { command: "make" } }, { type: "tool-result" }]);
  });
});

test("text that was withdrawn is left out of the printed log", async () => {
  const { agents } = hostAgent((_turn, { emit }) => {
    emit({ type: "text", text: "First try\n" });
    emit({ type: "text-withdrawn" });
    emit({ type: "text", text: "Second try" });
    return "Second try";
  });
  const app = await appWith({ prompt: "Go" }, { agents });
  const { stdout } = await cuegate(app.config.home, ["logs", (await app.run("w")).id]);
  expect(stdout.match(/\w+ try/g)).toEqual(["Second try"]);
});

describe("the tool ask", () => {
  test("is offered only to a step that lists it, and says so when nobody can be asked", async () => {
    const model = await startModel(({ tools, toolResults }) =>
      tools.includes("ask") ? (toolResults[0] ?? toolCall("ask", { question: "Which?" })) : "No such tool",
    );
    const steps = [{ prompt: "Work" }, { prompt: "Work", tools: ["ask"] }];
    const app = await appWith(steps, { config: { agents: { default: model.agent } } });
    const run = await app.engine.follow(await startRun(app, { source: "cron" }));
    expect(run.steps.map(({ result }) => result)).toEqual(["No such tool", expect.stringContaining("Nobody answered")]);
  });

  test("is shown and answered at the command line, for an ACP agent too", async () => {
    const fake = fakeAcp({ capabilities: { mcpCapabilities: { http: true } } });
    const step = acting([{ tool: ["ask", { question: "Which colour?" }] }, { say: "Done." }], { tools: ["ask"] });
    const app = await appWith(step, { config: fake.config });
    const run = await startRun(app);
    await openWait(app, run);
    expect((await cuegate(app.config.home, ["show", run])).stdout).toContain(`Which colour?\n  cuegate tell ${run}`);
    await cuegate(app.config.home, ["tell", run, "Blue"]);
    expect((await app.engine.follow(run)).status).toBe("done");
    expect(fake.events("tool")).toMatchObject([{ result: "The person answered: Blue" }]);
  });

  test("outlasts the MCP call that put it", async () => {
    const answered = latch();
    const late = new LateAnswers(0);
    const tool = late.around({ name: "ask", description: "", schema: {}, run: () => answered.then(() => "Blue") });
    expect(await tool.run({})).toContain("has not answered yet");
    answered.open();
    expect([await late.take(), await late.take()]).toEqual([expect.stringContaining("Blue"), undefined]);
  });
});

describe("a request for permission", () => {
  const shell = { scope: { calls: "shell" } };

  test("is answered over HTTP, and Allow for this run covers that scope in that run alone", async () => {
    const { agents } = hostAgent(async (_turn, { askPermission, askPerson }) => {
      const allowed = [
        await askPermission("make", shell),
        await askPermission("make test", shell),
        await askPermission("other"),
      ];
      return `${allowed} ${await askPerson("Why?")}`;
    });
    const { app, post, get, reach } = await openServer(workflow("w", [{ id: "a", kind: "agent", prompt: "Go" }]), {
      agents,
    });
    const { id } = (await post("/api/workflows/w/execute", {})).body;
    const next = async () => (await openWait(app, id)) && (await get(`/api/runs/${id}`)).waits[0];
    const first = await next();
    expect(first).toMatchObject({ request: "make", ...shell });
    await post(`/api/runs/${id}/permissions`, { token: first.token, choice: "allow-run" });
    expect((await post(`/api/runs/${id}/permissions`, { token: first.token, choice: "deny" })).status).toBe(409);
    await post(`/api/runs/${id}/permissions`, { token: (await next()).token, choice: "deny" });
    await post(`/api/runs/${id}/messages`, { question: (await next()).token, text: "Because" });
    expect((await reach(id, "done")).result).toBe("true,true,false Because");
    await get(`/api/runs/${id}/activity`);
    const second = (await post("/api/workflows/w/execute", {})).body.id;
    expect(await openWait(app, second)).toMatchObject({ request: "make" });
  });

  test("is allowed at the command line only by the token that is printed with it, and never from inside a step", async () => {
    const { agents } = hostAgent(async (_turn, { askPermission }) => String(await askPermission("rm -r build")));
    const app = await appWith({ prompt: "Go" }, { agents });
    const run = await startRun(app, { source: "http" });
    const { token } = await openWait(app, run);
    const allow = ["allow", run, `--request=${token}`];
    const shown = await cuegate(app.config.home, ["allow", run]);
    expect(shown).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/rm -r build.*--request=/s) });
    expect((await cuegate(app.config.home, allow, { env: { CUEGATE_RUN: run } })).exitCode).toBe(2);
    await cuegate(app.config.home, allow);
    expect((await app.engine.follow(run)).result).toBe("true");
  });

  test.each([
    [{ kind: "write", paths: ["/w/notes.md"] }, { calls: "write" }],
    [
      { kind: "write", paths: ["/w/.git/config"] },
      { calls: "write", only: "/w/.git/config" },
    ],
    [
      { kind: "read", paths: ["/etc/hosts"] },
      { calls: "read", only: "/etc/hosts" },
    ],
    [{ kind: "write", paths: ["/w/a"], isVague: true }, undefined],
    [
      { kind: "fetch", url: "https://example.org/a" },
      { calls: "fetch", only: "example.org" },
    ],
  ])("for %j is allowed for the run as %j", (action, scope) => {
    const situation = { tools: [], workspace: "/w", readable: [], hidden: [], trusted: [], isShellExposed: false };
    expect(scopeOf(action, situation)).toEqual(scope);
  });
});
