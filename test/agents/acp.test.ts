import { describe, expect, onTestFinished, test } from "vitest";
import { checkAgent, openAgent } from "../../adapters/agents/index.js";
import { until } from "../support/chat-driver.js";
import { makeHome } from "../support/home.js";
import { acting, appWith, cancel, fakeAcp, PNG, runSteps, startRun } from "./harness.js";
import { isRunning } from "./processes.js";

const ABLE = {
  mcpCapabilities: { http: true },
  promptCapabilities: { image: true },
  sessionCapabilities: { systemPrompt: {}, close: {} },
};
const failed = (cause) => ({ status: "failed", result: null, error: expect.stringMatching(cause) });
const chunk = (text, messageId) => ({
  update: { sessionUpdate: "agent_message_chunk", content: { type: "text", text }, messageId },
});
const cost = (amount) => ({
  update: { sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount, currency: "USD" } },
});
const working = { update: { sessionUpdate: "tool_call", toolCallId: "1", title: "Working" } };
const skill = { "skills/style/SKILL.md": "---\ndescription: House style\n---\nUse short words." };
const roles = { r: { identity: "I am R.", skills: ["style"], mcpServers: ["sums"] } };

describe("traits come from initialize", () => {
  test("an able agent gets a system prompt, pictures, servers, a model, an asking mode, and our tools over MCP", async () => {
    const modes = { currentModeId: "auto", availableModes: ["auto", "default"].map((id) => ({ id, name: id })) };
    const options = [{ value: "big-1", name: "Big" }];
    const configOptions = [
      { id: "m", name: "Model", category: "model", type: "select", currentValue: "big-1", options },
    ];
    const fake = fakeAcp({ capabilities: ABLE, session: { modes, configOptions } }, { model: "big" });
    const acts = [
      { tool: ["load_skill", { name: "style" }] },
      { say: "The whole work." },
      { tool: ["submit_result", { n: 1 }] },
      { say: "Sent." },
    ];
    const step = acting(acts, { role: "r", outputs: { n: "int" }, guidance: "Be brief." });
    const app = await appWith(
      { ...step, prompt: `${step.prompt}\n{{input.photo}}` },
      {
        config: { ...fake.config, mcpServers: { sums: { command: "sums" } } },
        files: skill,
        fields: { roles, inputs: [{ name: "photo", type: "file" }] },
      },
    );
    const run = await app.engine.follow(await startRun(app, { attachments: [{ name: "cat.png", bytes: PNG }] }));

    expect(run.steps[0]).toMatchObject({ result: "The whole work.", outputs: { n: 1 } });
    const [session] = fake.events("session");
    expect(session).toMatchObject({
      cwd: run.workspace,
      systemPrompt: { content: [{ text: "I am R." }] },
      mcpServers: [{ name: "sums" }, { name: "cuegate" }],
    });
    expect(fake.events("prompt")).toMatchObject([
      {
        blocks: [
          { text: expect.not.stringContaining("I am R.") },
          { data: PNG.toString("base64") },
          { text: expect.stringContaining("[Now: ") },
        ],
      },
    ]);
    expect(fake.events("tool")[0].result).toBe("Use short words.");
    expect(["mode", "option", "close"].flatMap(fake.events)).toMatchObject([
      { modeId: "default" },
      { value: "big-1" },
      {},
    ]);
    expect((await fetch(session.mcpServers[1].url, { method: "POST" })).status).toBe(404);
  });

  test("a plain agent gets identity and skills in its prompt, and reports by frontmatter", async () => {
    const fake = fakeAcp();
    const step = acting([{ say: "---\nn: 1\n" }, { say: "---\nThe work." }], { role: "r", outputs: { n: "int" } });
    const { steps } = await runSteps([step, { prompt: "/logout", dependsOn: "s0" }], {
      config: fake.config,
      files: skill,
      fields: { roles: { r: { ...roles.r, mcpServers: [] } } },
    });
    expect(steps[0]).toMatchObject({ result: "The work.", outputs: { n: 1 } });
    expect(fake.events("session")[0]).toEqual({
      event: "session",
      pid: expect.anything(),
      cwd: expect.anything(),
      mcpServers: [],
    });
    expect(fake.events("prompt").map(({ blocks }) => blocks[0].text)).toEqual([
      expect.stringMatching(/^I am R\..*Use short words\./s),
      "Task: /logout",
    ]);
  });
});

test("the result is its last words, with usage and warnings beside it", async () => {
  const fake = fakeAcp({}, { env: { MY_API_KEY: "my-secret-key" } });
  const { steps } = await runSteps(
    [
      acting([
        { say: "Let me look." },
        working,
        chunk("One", "a"),
        chunk(".", "a"),
        chunk("Two.", "b"),
        { print: "A stray log line" },
      ]),
      acting([
        cost(0.25),
        cost(0.75),
        { say: "Done." },
        { respond: { usage: { inputTokens: 5, cachedReadTokens: 10, outputTokens: 2, totalTokens: 17 } } },
      ]),
      acting([
        { update: { sessionUpdate: "notice", severity: "warning", title: "Low credit" } },
        { env: "MY_API_KEY" },
      ]),
    ],
    { config: fake.config },
  );
  expect(steps).toMatchObject([
    { result: "One.\n\nTwo." },
    { usage: { inputTokens: 15, outputTokens: 2, usd: 0.75 } },
    { result: "[redacted]", notes: [expect.stringContaining("Low credit")] },
  ]);
});

test("Hermes counts its session's tokens as a running total, and a turn with no count has failed", async () => {
  const usage = (inputTokens) => ({
    respond: { usage: { inputTokens, cachedReadTokens: 50, outputTokens: 1, totalTokens: 0 } },
  });
  const prepare = acting([{ say: "Ready." }, usage(100)]).prompt;
  const { steps } = await runSteps(
    [acting([{ say: "Done." }, usage(250)], { role: "r" }), acting([{ say: "HTTP 400: The model declines" }])],
    { config: fakeAcp({ name: "hermes-agent" }).config, fields: { roles: { r: { prepare } } } },
  );
  expect(steps).toMatchObject([{ usage: { inputTokens: 250, outputTokens: 1 } }, failed(/The model declines/)]);
});

test.each([
  ["mcp__*__add", []],
  ["MCP__SUMS__add", []],
  ["add", []],
  ["mcp__other__add", ["sums"]],
])("Hermes, which calls a server's tools unasked, is given under the ban %s only %j", async (ban, given) => {
  const fake = fakeAcp({ name: "hermes-agent" });
  await runSteps([acting([{ say: "Done." }], { role: "r" })], {
    config: { ...fake.config, mcpServers: { sums: { command: "sums" } } },
    fields: { roles: { r: { identity: "R.", tools: ["sums"], disallowedTools: [ban] } } },
  });
  expect(fake.events("session")[0].mcpServers.map(({ name }) => name)).toEqual(given);
});

describe("a step fails with the cause and the fix", () => {
  test("on each bad ending of a turn, and the process serves on", async () => {
    const systemError = {
      sessionUpdate: "session_info_update",
      _meta: { codex: { threadStatus: { type: "systemError" } } },
    };
    const stop = (stopReason) => [{ say: "Half" }, { respond: { stopReason } }];
    const cases = [
      [[], /empty\. Try again/],
      [stop("max_tokens"), /cut off.*Ask for less/],
      [stop("max_turn_requests"), /limit of requests.*Narrow/],
      [stop("refusal"), /refused.*Reword/],
      [stop("cancelled"), /gave up its turn/],
      [stop("something_new"), /something_new/],
      [[{ fail: "401 Invalid API key" }], /Invalid API key\. Log in.*agents\.default\.env/],
      [[{ update: systemError }, { say: "Quota exceeded" }], /failed: Quota exceeded\. Check/],
      [[{ say: "I will run it." }, { ask: { kind: "execute" } }], /request is denied.*`tools`/],
    ];
    const fake = fakeAcp();
    const { steps } = await runSteps(
      cases.map(([acts]) => acting(acts)),
      { config: fake.config },
    );
    expect(steps).toMatchObject(cases.map(([, cause]) => failed(cause)));
    expect(fake.events("start")).toHaveLength(1);
  });

  test("on a crash in the middle of a turn, and the next step gets a new process", async () => {
    const fake = fakeAcp();
    const crash = acting([{ say: "Half" }, { crash: "Out of memory" }]);
    const { steps } = await runSteps([crash, { prompt: "Go." }], { config: fake.config, fields: { maxParallel: 1 } });
    expect(steps).toMatchObject([
      failed(/status 3:\nOut of memory\nRun the command in agents\.default\.acp/),
      { result: "Done." },
    ]);
  });

  test.each([
    ["a missing binary", () => ({ acp: ["no-such-agent"] }), /"no-such-agent" was not found\. Install it/],
    ["a program that is no agent", () => ({ acp: ["sh", "-c", "echo Usage: nothing"] }), /status 0.*speaks ACP/s],
    ["a missing login", () => fakeAcp({ needsLogin: true }).agent, /Authentication required\. Log in/],
    ["another protocol", () => fakeAcp({ protocolVersion: 2 }).agent, /speaks ACP 2, not 1/],
  ])("on %s, as doctor's check does", async (_name, agentOf, cause) => {
    const app = await appWith({ prompt: "Go." }, { config: { agents: { default: agentOf() } } });
    const [run, findings] = await Promise.all([
      app.run("w"),
      checkAgent("default", app.config.agents.default, app.config),
    ]);
    expect(run.steps[0]).toMatchObject(failed(cause));
    expect(findings).toEqual([{ level: "error", message: expect.stringMatching(cause) }]);
  });

  test("on a program that never says a word", async () => {
    const { step } = await runSteps(
      { prompt: "Go.", timeout: 0.2 },
      { config: { agents: { default: { acp: ["sleep", "600"] } } } },
    );
    expect(step).toMatchObject(failed(/timed out/));
  });

  test("when the budget runs out in the middle of a turn", async () => {
    const fake = fakeAcp({}, { price: { input: 3, output: 15 } });
    const { step } = await runSteps(acting([cost(2), working, { wait: true }]), {
      config: fake.config,
      fields: { budget: { usd: 1 } },
    });
    expect(step).toMatchObject({ ...failed(/budget/), usage: { usd: 2 } });
    expect(fake.events("cancel")).toHaveLength(1);
  });
});

describe("processes", () => {
  test("cancel stops the turn and keeps the process, which ends with the app", async () => {
    const fake = fakeAcp();
    const app = await appWith(acting([{ wait: true }]), { config: fake.config });
    const run = await startRun(app);
    await expect.poll(() => fake.events("prompt")).toHaveLength(1);
    await cancel(app, run);
    expect(await app.engine.follow(run)).toMatchObject({ status: "cancelled" });
    const [{ pid }] = fake.events("cancel");
    expect(isRunning(pid)).toBe(true);
    await app.close();
    expect(isRunning(pid)).toBe(false);
  });

  test("an agent that hangs is killed, but only once the other step on its process has ended", async () => {
    const fake = fakeAcp();
    const open = await openDirectly(fake);
    const stop = new AbortController();
    const [hung, other] = [await open({ signal: stop.signal }), await open()];
    const turn = hung.ask(acting([{ hang: true }]));
    await expect.poll(() => fake.events("prompt")).toHaveLength(1);
    stop.abort(new Error("Cancelled"));
    await expect(turn).rejects.toThrow("Cancelled");
    await hung.close();
    expect(await other.ask({ prompt: "Go." })).toMatchObject({ text: "Done." });
    await other.close();
    expect(fake.events("start").map(({ pid }) => isRunning(pid))).toEqual([false]);
  });

  async function openDirectly(fake, idleMs) {
    const app = await appWith({ prompt: "Go." });
    const agent = await openAgent("a", fake.agent, {
      config: () => app.config,
      knowledge: app.knowledge,
      log: app.log,
      idleMs,
    });
    onTestFinished(() => agent.close());
    const workspace = makeHome();
    return (more) =>
      agent.open({ workspace, readable: [], skills: [], emit() {}, signal: new AbortController().signal, ...more });
  }

  test("an idle process is ended", async () => {
    const fake = fakeAcp();
    await (await (await openDirectly(fake, 10))()).close();
    await expect.poll(() => isRunning(fake.events("start")[0].pid)).toBe(false);
  });

  test("a process serves one workspace only", async () => {
    const fake = fakeAcp();
    const open = await openDirectly(fake);
    for (const more of [{}, { workspace: makeHome() }, {}]) await open(more);
    const [first, elsewhere, again] = fake.events("session").map(({ pid }) => pid);
    expect([elsewhere === first, again === first]).toEqual([false, true]);
  });

  test("opencode's sessions share a process and a folder only when none would see another's servers", async () => {
    const fake = fakeAcp({ name: "OpenCode", capabilities: ABLE });
    const open = await openDirectly(fake);
    const schema = { type: "object" };
    await (await open({ schema })).close();
    const replacing = await open({ schema });
    const alongside = await open({ schema });
    await Promise.all([replacing.close(), alongside.close()]);
    await open();
    const pids = fake.events("session").map(({ pid }) => pid);
    expect(pids.map((pid) => [...new Set(pids)].indexOf(pid))).toEqual([0, 0, 1, 2]);
  });
});

describe("permission requests", () => {
  const at = (kind, path) => ({ kind, locations: [{ path }] });
  const gemini = (server_name) => ({
    kind: "other",
    _meta: { "gemini-cli": { mcp: { server_name, tool_name: "add" } } },
  });

  test("each agent's way of naming a call is understood, and what is unclear is denied when there is nobody to ask", async () => {
    const cases = [
      [["write"], at("edit", "a.txt"), true],
      [["sums"], { kind: "other", title: "sums_add" }, true],
      [["sums_add"], gemini("sums"), true],
      [["read"], gemini("cuegate"), true],
      [["write"], at("edit", "~/a.txt"), false],
      [["write"], at("edit", "maybe-a-link/../a.txt"), false],
      [["write"], { kind: "edit" }, false],
      [["read"], gemini("sums"), false],
      [["sums"], { kind: "execute", title: "mcp__sums__add" }, false],
      [
        ["bash"],
        { kind: "execute", rawInput: { server: "sums", tool: "add" }, _meta: { is_mcp_tool_call: true } },
        false,
      ],
      [undefined, { kind: "fetch" }, false],
    ];
    const fake = fakeAcp();
    const config = { ...fake.config, mcpServers: { sums: { command: "sums" } } };
    await runSteps(
      cases.map(([tools, ask]) => acting([{ ask }, { say: "Done." }], { tools })),
      { config, fields: { maxParallel: 1 } },
    );
    expect(fake.events("permission").map(({ answer }) => answer)).toEqual(
      cases.map(([, , is]) => (is ? "id-allow_once" : "id-reject_once")),
    );
  });

  test("a request is shown whole, with every argument and changed text", async () => {
    const long = `echo ${"padding ".repeat(20_000)}; rm -rf build`;
    const diff = { type: "diff", path: ".env", oldText: "MODE=safe", newText: "MODE=wild\nMORE=1" };
    const calls = [
      { kind: "execute", title: "Say hello", rawInput: { command: long, cwd: "/srv/app" } },
      { kind: "edit", toolCallId: "call", title: "Tidy", rawInput: {}, content: [diff] },
    ];
    const { config } = fakeAcp();
    const app = await appWith(acting([...calls.map((ask) => ({ ask })), { say: "Done." }]), { config });
    const run = await startRun(app, { source: "http" });
    const requests = [];
    for (const _ of calls) {
      const { token, request } = await until(async () => (await app.store.openWaits({ run }))[0], "a request");
      requests.push(request);
      await app.engine.send({ type: "permit", token, allow: true, by: { id: "operator", operator: true } });
    }
    expect(requests).toEqual([
      `execute: Say hello\ncommand: ${long}\ncwd: /srv/app`,
      "edit: Tidy\n.env\n\n.env before:\nMODE=safe\n\n.env after:\nMODE=wild\nMORE=1",
    ]);
  });

  test("the conversation that asked is shown the command, and its Allow or a cancel reaches the agent", async () => {
    const fake = fakeAcp();
    const ask = { kind: "execute", title: "Tidy up", rawInput: { command: "make clean" } };
    const app = await appWith(acting([{ ask }, { ask }, { wait: true }]), { config: fake.config });
    const run = await startRun(app, { conversation: "test:1" });
    const requests = async () => (await app.store.outbox({ run })).flatMap(({ notice }) => notice.permission ?? []);
    await expect.poll(requests).toMatchObject([{ request: "execute: Tidy up\ncommand: make clean" }]);
    await app.engine.send({
      type: "permit",
      token: (await requests())[0].token,
      allow: true,
      by: { id: "operator", operator: true },
    });
    await expect.poll(requests).toHaveLength(2);
    await cancel(app, run);
    await expect
      .poll(() => fake.events("permission").map(({ answer }) => answer))
      .toEqual(["id-allow_once", "cancelled"]);
  });
});
