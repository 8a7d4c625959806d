import { join } from "node:path";
import { expect, test } from "vitest";
import { unmet } from "../../src/engine/conditions.js";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { loadHooks } from "../../src/triggers/hooks-file.js";
import { openApp, workflow } from "../support/app.js";
import { openCatalog } from "../support/catalog.js";
import { writeFiles } from "../support/home.js";
import { script } from "../support/steps.js";

const log = (message) => ({ type: "log", message });
const flow = (fields) => workflow("flow", [script("a", 'echo "$WF_INPUT_V"')], { inputs: ["v"], ...fields });
const runsOf = async (app) => (await app.store.runs({ limit: 50 })).map(({ run }) => run).reverse();

/** Emits an event, and gives the whole hook log once it has been dealt with. */
async function logAfter(app, ...event) {
  await app.emit(...event);
  await expect.poll(() => app.store.events(1)).toEqual([]);
  return (await app.operations.as(THE_OPERATOR).admin.hookLog(50))
    .reverse()
    .map(({ outcome, detail }) => `${outcome}: ${detail}`);
}

test("hooks fire by pattern and priority, and the log says why one did not", async () => {
  const hooks = [
    { event: "*", priority: 200, actions: [log("any {{trigger.event}}")] },
    {
      event: "deploy.*",
      priority: 1,
      actions: [{ type: "state_delta", delta: 1 }, log("v{{trigger.payload.version}}")],
    },
    { event: "deploy.eu.done", conditions: { version_gte: 3 }, actions: [log("never")] },
    { event: "deploy.eu.done", enabled: false, actions: [log("never")] },
    { event: "deployment", actions: [log("never")] },
  ];
  expect(await logAfter(await openApp({ "hooks.yaml": hooks }), "deploy.eu.done", { version: 2 })).toEqual([
    'skipped: the action "state_delta" is not supported',
    "fired: v2",
    "skipped: the condition version_gte: 3 does not hold",
    "fired: any deploy.eu.done",
  ]);
});

test("events stored while the bot is down start their runs in order when it is back, and report to notify", async () => {
  const hooks = [
    { event: "go", actions: [{ type: "workflow", workflow: "flow", inputs: { v: "{{trigger.payload.v}}" } }] },
  ];
  const down = await openApp({ "hooks.json": hooks, ...flow({ notify: "telegram:-5" }) }, { start: false });
  for (const v of ["one", "$(two)", "{{three}}"]) await down.emit("go", { v }, { conversation: "telegram:7" });
  await down.close();
  const app = await openApp({}, { home: down.config.home });
  await expect
    .poll(async () => (await runsOf(app)).map(({ result }) => result))
    .toEqual(["one", "$(two)", "{{three}}"]);
  expect((await runsOf(app))[0]).toMatchObject({
    audience: ["telegram:-5"],
    trigger: { source: "event", event: "go" },
  });
});

test("with reply a run and a message answer where the event happened, and otherwise go to the admins", async () => {
  const hooks = [
    {
      event: "go",
      actions: [
        { type: "message", content: "here", reply: true },
        { type: "message", text: "there" },
      ],
    },
  ];
  const app = await openApp({
    "hooks.yaml": hooks,
    "cuegate.yaml": { admins: ["telegram:1"] },
    ...flow({ triggers: [{ event: "go", reply: true }] }),
  });
  await logAfter(app, "go", {}, { conversation: "discord:9" });
  expect((await runsOf(app))[0].audience).toEqual(["discord:9"]);
  const messages = (await app.store.outbox({})).filter(({ notice }) => notice.kind === "message");
  expect(messages.map(({ conversation, notice }) => [conversation, notice.text])).toEqual([
    ["discord:9", "here"],
    ["telegram:1", "there"],
  ]);
});

test("once_per_conversation outlasts a restart, and scope narrows a hook", async () => {
  const hooks = [
    {
      event: "hi",
      trigger_mode: "once_per_conversation",
      scope: "user",
      user_id: 7,
      actions: [log("{{trigger.conversation}}")],
    },
  ];
  const from = (user, conversation) => ["hi", {}, { user: { id: `telegram:${user}` }, conversation }];
  const first = await openApp({ "hooks.yaml": hooks });
  await logAfter(first, ...from(8, "telegram:-1"));
  await logAfter(first, ...from(7, "telegram:-1"));
  await first.close();
  const app = await openApp({}, { home: first.config.home });
  await logAfter(app, ...from(7, "telegram:-1"));
  expect((await logAfter(app, ...from(7, "telegram:-2"))).filter((line) => line.startsWith("fired"))).toEqual([
    "fired: telegram:-1",
    "fired: telegram:-2",
  ]);
});

test("two workflows that start each other stop at five levels, and one never starts itself", async () => {
  const listening = (name) => workflow(name, [script("a")], { triggers: [{ event: "run.finished" }] });
  const app = await openApp({ ...listening("ping"), ...listening("pong") });
  await app.run("ping");
  await expect
    .poll(async () => (await app.operations.as(THE_OPERATOR).admin.hookLog(50)).map(({ detail }) => detail).join())
    .toContain("the limit is 5 chained hooks");
  expect((await runsOf(app)).map(({ workflow: name }) => name).join(" ")).toBe("ping pong ping pong ping pong");
});

test("an edit of the hooks applies, and a broken one keeps the last good hooks", async () => {
  const app = await openApp({ "hooks.yaml": [] });
  writeFiles(app.config.home, { "hooks.yaml": [{ event: "go", actions: [log("new")] }] });
  await expect.poll(() => app.triggers.wants("go")).toBe(true);
  writeFiles(app.config.home, { "hooks.yaml": "- event: [" });
  expect(await logAfter(app, "go")).toEqual([expect.stringContaining("failed: The hooks file"), "fired: new"]);
  expect(app.triggers.diagnostics()[0].message).toContain("not valid YAML");
});

test.each([
  [{ event: "a b", actions: [log("x")] }, "must be an event's name"],
  [{ event: "a", conditons: { x: 1 }, actions: [log("x")] }, 'unknown field "conditons"'],
  [{ event: "a", conditions: { time_range: "night" }, actions: [log("x")] }, "not a range of times"],
  [{ event: "a", conditions: { n_gte: "many" }, actions: [log("x")] }, "must be a number"],
  [{ event: "a", actions: [{ type: "worklow", workflow: "checkup" }] }, 'no action is called "worklow"'],
  [{ event: "a", actions: [{ type: "workflow", workflow: "report" }] }, 'requires the input "topic"'],
  [{ event: "a", actions: [log("{{input.x}}")] }, "only {{trigger.*}}"],
])("a bad hook is an error with its place, and stops no other: %j", (hook, message) => {
  const catalog = openCatalog({
    "hooks.yaml": `- { event: fine, actions: { type: log, message: x } }\n- ${JSON.stringify(hook)}`,
  });
  const { hooks, diagnostics } = loadHooks(join(catalog.home, "hooks.yaml"), catalog);
  expect(hooks.map(({ event }) => event)).toEqual(["fine"]);
  expect(diagnostics).toMatchObject([{ line: 2, severity: "error", message: expect.stringContaining(message) }]);
});

test("a hook's platforms count in any case, and with commas in place of a list", () => {
  const permissions = { channels: "Slack", deny_channels: "Telegram, Discord" };
  const catalog = openCatalog({ "hooks.yaml": [{ event: "a", permissions, actions: [log("x")] }] });
  expect(loadHooks(join(catalog.home, "hooks.yaml"), catalog).hooks).toMatchObject([
    { scope: { channel: ["slack"] }, deniedChannels: ["telegram", "discord"] },
  ]);
});

const occasion = {
  source: "event",
  time: "2030-01-01T23:30:00Z",
  user: { id: "telegram:7" },
  conversation: "telegram:-5",
  payload: { n: 5, user: "x", repo: { name: "a" } },
};

test.each([
  [{ n: 5, n_lte: 5, "repo.name": ["a", "b"], channel: "telegram" }, true],
  [{ time_range: ["22:00", "06:00"] }, true],
  [{ time_range: "09:00-17:00" }, false],
  [{ absent_lte: 5 }, false],
  [{ repo_gte: 0 }, false],
  [{ user: "x" }, false],
])("the conditions %j hold: %s", (conditions, holds) => {
  expect(unmet(conditions, occasion, "UTC") === undefined).toBe(holds);
});

test("keywords match whole words in any case, and Chinese anywhere", async () => {
  const app = await openApp(flow({ triggers: [{ message: ["Ship it", "周报"], inputs: { v: "{{trigger.text}}" } }] }));
  const starts = (text) =>
    app.triggers
      .keywordStarts({ text, conversation: "telegram:1", user: { id: "telegram:1" } })
      .map(({ inputs }) => inputs.v);
  expect(["SHIP IT!", "请写周报吧", "friendship items"].flatMap(starts)).toEqual(["SHIP IT!", "请写周报吧"]);
});

test("a field that the payload lacks gives an input's default, or a refusal when it is required", async () => {
  const triggers = [{ event: "go", inputs: { v: "{{trigger.payload.v}}" } }];
  const files = {
    ...flow({ triggers, inputs: [{ name: "v", default: "usual" }] }),
    ...workflow("strict", [script("a")], { triggers, inputs: [{ name: "v", required: true }] }),
  };
  const app = await openApp(files);
  expect(await logAfter(app, "go")).toEqual([
    "fired: started flow-0001",
    expect.stringMatching(/^failed: .*"v" is required/s),
  ]);
  expect((await runsOf(app))[0].inputs).toEqual({ v: "usual" });
});

test("a keyword knows where a word ends in other scripts", async () => {
  const app = await openApp(flow({ triggers: [{ message: ["राम", "サーバー", "ລາຍງານ", "ship"] }] }));
  const starts = (text) => app.triggers.keywordStarts({ text, conversation: "a:1", user: { id: "a:1" } }).length;
  expect(["राम आया", "रामायण", "サーバー1が落ちた", "ຂໍລາຍງານແດ່", "❤️ship"].map(starts)).toEqual([1, 0, 1, 1, 1]);
});

test("a hook whose scope names nobody does not fire for everybody", async () => {
  const hooks = [
    { event: "go", scope: "user", actions: [log("never")] },
    { event: "go", user_id: "a:1", actions: [log("never")] },
    { event: "go", scope: "global", user_id: "a:1", actions: [log("for all")] },
  ];
  const app = await openApp({ "hooks.yaml": hooks });
  expect(app.triggers.diagnostics().map(({ severity, message }) => `${severity}: ${message}`)).toEqual([
    'error: the scope "user" needs a "user_id"',
    'error: "user_id" limits nothing without its scope',
    'warning: "user_id" limits nothing without its scope',
  ]);
  const logged = await logAfter(app, "go");
  expect(logged).toContain("fired: for all");
  expect(logged).not.toContain("fired: never");
});

test("a webhook's body that is not UTF-8 is refused, and not garbled", async () => {
  const app = await openApp(flow({ triggers: [{ webhook: { secret: "${HOOK}" } }] }), {
    env: { HOOK: "hook-4471abcd" },
  });
  const call = { headers: { authorization: "Bearer hook-4471abcd" }, body: Buffer.from('{"v":"café"}', "latin1") };
  expect(await app.triggers.webhook("flow", call)).toMatchObject({
    outcome: "malformed",
    message: expect.stringContaining("UTF-8"),
  });
});
