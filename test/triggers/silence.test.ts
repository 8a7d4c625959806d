import { expect, test } from "vitest";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { silentLog } from "../../src/system/log.js";
import { openServer } from "../http/server.js";
import { openApp, workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";

const ADMIN = "telegram:1";
const config = { "cuegate.yaml": { admins: [ADMIN] } };
const STEPS = [{ id: "review", kind: "gate", title: "Go on?" }];
const listening = (name, event, fields = {}) => workflow(name, STEPS, { triggers: [{ event }], ...fields });

const rows = async (app) =>
  (await app.operations.as(THE_OPERATOR).admin.hookLog(99))
    .reverse()
    .map(({ event, hook, outcome, detail }) => `${event} ${hook} ${outcome}: ${detail}`);
const alerts = async (app) =>
  (await app.store.outbox({})).flatMap(({ conversation, notice }) =>
    notice.kind === "message" ? `${conversation} ${notice.text}` : [],
  );
async function emit(app, ...event) {
  await app.emit(...event);
  await expect.poll(() => app.store.events(1)).toEqual([]);
}

test("a typo in a file with triggers is told to the admins once, across a restart, and again when it changes", async () => {
  const triggers = [{ cron: "0 9 * * *" }, { event: "go" }];
  const good = { "workflows/file.yaml": { name: "weekly", triggers, notify: "telegram:-5", steps: STEPS } };
  const logged = [];
  const first = await openApp({ ...config, ...good }, { log: { ...silentLog, error: (_, line) => logged.push(line) } });
  const { home } = first.config;
  writeFiles(home, { "workflows/file.yaml": "name: [weekly\n" });
  await expect.poll(() => alerts(first)).toEqual([expect.stringMatching(/^telegram:1 .*`weekly`.*file\.yaml:\d/s)]);
  expect(logged).toEqual([expect.stringContaining("weekly")]);
  await first.close();

  const app = await openApp({}, { home });
  await emit(app, "go");
  expect(await rows(app)).toEqual([
    expect.stringMatching(/^load weekly failed/),
    "go weekly skipped: the file of weekly has errors",
  ]);
  expect([await alerts(app), await app.store.records("cron")].map(({ length }) => length)).toEqual([1, 1]);
  writeFiles(home, { "workflows/file.yaml": { name: "weekly", triggers, steps: [{ id: "a", kind: "scrpit" }] } });
  await expect.poll(async () => (await alerts(app))[1]).toContain("scrpit");
});

test("errors in the hooks file are told to the admins", async () => {
  const app = await openApp({ ...config, "hooks.yaml": [{ event: "go", actions: [{ type: "mesage" }] }] });
  expect(await alerts(app)).toEqual([expect.stringMatching(/^telegram:1 The hooks file.*mesage/s)]);
});

test("an event that starts nothing has a row that says why, unless it is one that comes all day", async () => {
  const app = await openApp({ ...listening("ship", "deploy.finished"), ...listening("off", "go", { enabled: false }) });
  for (const name of ["deploy.finishd", "go", "claude.PreToolUse"]) await emit(app, name);
  expect(await rows(app)).toEqual([
    'deploy.finishd  skipped: no hook or trigger listens for it. Did you mean "deploy.finished"?',
    "go off skipped: off is disabled",
  ]);
});

test("a hook that throws stops no other hook and no later event, and the admins hear of it once", async () => {
  const hooks = ["throws", "works"].map((message) => ({
    name: message,
    event: "go",
    actions: [{ type: "log", message }],
  }));
  function info(_fields, line) {
    if (line === "throws") throw new Error("the logger is broken");
  }
  const app = await openApp({ ...config, "hooks.yaml": hooks }, { log: { ...silentLog, info } });
  await emit(app, "go");
  await emit(app, "go");
  const once = ["go throws failed: the logger is broken", "go works fired: works"];
  expect(await rows(app)).toEqual([...once, ...once]);
  expect(await alerts(app)).toEqual([expect.stringContaining("the logger is broken")]);
});

test("every webhook call has a row, but calls without the secret cannot flood the log", async () => {
  const secret = "a-long-webhook-secret";
  const triggers = [{ webhook: { secret }, inputs: { v: "{{trigger.payload.v}}" } }];
  const files = workflow("ship", STEPS, { triggers, inputs: [{ name: "v", required: true }] });
  const { app, post } = await openServer(files, { config: { admins: [ADMIN] } });
  const signed = { authorization: `Bearer ${secret}`, "idempotency-key": "one" };
  for (const name of ["ship", "ship", "shipp", "shippp"]) await post(`/hooks/${name}`, {});
  for (const body of [{}, { v: "1" }, { v: "1" }]) await post("/hooks/ship", body, signed);
  expect(await rows(app)).toEqual([
    "webhook ship failed: a call was refused, because its signature or token is wrong",
    "webhook shipp failed: a call was refused, because no workflow has that name",
    expect.stringMatching(/^webhook ship failed: ship cannot start/),
    "webhook ship fired: started a run",
    "webhook ship skipped: That was already received.",
  ]);
  expect(await alerts(app)).toEqual([expect.stringContaining("ship cannot start")]);
});

test("any name that a trigger can listen for can be emitted over HTTP, and another is refused with the rule", async () => {
  const { post, reach } = await openServer(listening("greet", "user@joined"));
  expect((await post("/api/events", { name: "user@joined" })).status).toBe(202);
  await reach("greet-0001", "waiting");
  for (const name of ["two words", "nul\0", "-flag"]) {
    expect(await post("/api/events", { name })).toMatchObject({
      status: 400,
      text: expect.stringContaining("no space"),
    });
  }
});

test("a workflow that keeps failing unasked posts no more progress cards until it has succeeded", async () => {
  const steps = [{ id: "a", kind: "script", run: 'test -e "$HOME/mended"' }];
  const app = await openApp({ ...config, ...workflow("sync", steps, { triggers: [{ event: "go" }] }) });
  const kindsOf = async (run) => {
    await emit(app, "go");
    await app.engine.follow(run);
    return (await app.store.outbox({ run })).map(({ notice }) => notice.kind);
  };
  expect([await kindsOf("sync-0001"), await kindsOf("sync-0002")]).toEqual([["progress", "ended"], []]);
  writeFiles(app.config.home, { mended: "" });
  expect([await kindsOf("sync-0003"), await kindsOf("sync-0004")]).toEqual([["ended"], ["progress", "ended"]]);
});
