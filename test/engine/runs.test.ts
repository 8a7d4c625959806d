import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { call, decide, gate, map, operator, script, sendAndFollow, statusesOf, stepOf } from "../support/steps.js";

/** Capabilities that count their calls, and one that waits until it is let go. */
function probes() {
  const calls = [];
  const held = new Map();
  const capabilities = {
    note: ({ value = "" }, { step }) => {
      calls.push(step);
      return value;
    },
    hold: (_, { run, step, signal }) =>
      new Promise((resolve, reject) => {
        held.set(`${run.id} ${step}`, resolve);
        signal.addEventListener("abort", () => reject(signal.reason));
      }),
  };
  const release = async (key, value = "held") => {
    await expect.poll(() => held.has(key)).toBe(true);
    held.get(key)(value);
    held.delete(key);
  };
  return { calls, held, capabilities, release };
}

const start = (app, more) =>
  app.engine.send({ type: "start", workflow: "flow", inputs: {}, trigger: { source: "library" }, ...more });
const child = (id, name, args) => ({ id, kind: "workflow", call: name, with: args });

test("a missing, mistyped or undeclared input is refused before a run exists", async () => {
  const inputs = [
    { name: "n", type: "int" },
    { name: "who", required: true },
  ];
  const app = await openApp(workflow("flow", [script("a")], { inputs }));
  const { problems } = await start(app, { inputs: { n: "1.5", hwo: "x" } });
  expect(problems.map(({ input, problem }) => `${input} ${problem}`)).toEqual([
    "hwo undeclared",
    "n invalid",
    "who missing",
  ]);
  expect(await app.store.runs({ limit: 1 })).toEqual([]);
});

test("names in any language get their own folders and counters", async () => {
  const names = ["周报", "月报", "a/b", "a_b"];
  const app = await openApp(
    Object.fromEntries(names.map((name, at) => [`workflows/${at}.yaml`, { name, steps: [script("a")] }])),
  );
  const runs = await Promise.all(names.map((name) => app.run(name)));
  expect(runs.map(({ id }) => id)).toEqual([
    "周报-0001",
    "月报-0001",
    expect.stringMatching(/^a_b-\w{8}-0001$/),
    "a_b-0001",
  ]);
  expect(new Set(runs.map(({ workspace }) => workspace)).size).toBe(4);
});

test("five steps run at once, map items included", async () => {
  const { held, capabilities, release } = probes();
  const app = await openApp(workflow("flow", [call("a", "hold"), map("m", { range: 9 }, [call("b", "hold")])]), {
    capabilities,
  });
  await start(app);
  await expect.poll(() => held.size).toBe(5);
  await release("flow-0001 a");
  await expect.poll(() => [...held.keys()].at(-1)).toBe("flow-0001 m[4]/b");
  expect(held.size).toBe(5);
  await app.engine.close(0);
});

test("a run at a gate keeps its workspace from every workflow and process, and the refusal names it", async () => {
  const app = await openApp({
    ...workflow("flow", [gate("g")], { workspace: "shared" }),
    ...workflow("other", [script("a")], { workspace: "./shared/" }),
  });
  await app.run("flow");
  const second = await openApp({}, { home: app.config.home, start: false });
  await expect(second.run("other")).rejects.toThrow(/flow-0001/);
});

test("queued runs start in order, also after a restart, and the queue has a limit", async () => {
  const { calls, capabilities } = probes();
  const files = {
    ...workflow("flow", [gate("g"), call("a", "note")], { concurrency: "queue" }),
    "cuegate.yaml": { limits: { queuedRuns: 2 } },
  };
  const first = await openApp(files, { capabilities });
  const answers = await Promise.all([start(first), start(first), start(first), start(first)]);
  expect(answers.map(({ run, refused }) => refused ?? run.status)).toEqual([
    "waiting",
    "queued",
    "queued",
    "queue-full",
  ]);
  await first.close();
  const app = await openApp({}, { home: first.config.home, capabilities });
  for (const { run } of answers.slice(0, 3)) {
    expect((await app.engine.follow(run.id)).status).toBe("waiting");
    await decide(app, run, "approve");
  }
  expect(calls).toHaveLength(3);
});

test("parallel runs each get a folder of their own", async () => {
  const app = await openApp(
    workflow("flow", [script("a", "touch $WF_RUN_ID; ls"), gate("g")], { concurrency: "parallel" }),
  );
  const runs = await Promise.all([app.run("flow"), app.run("flow")]);
  expect(runs.map(({ steps }) => steps[0].result)).toEqual(["flow-0001", "flow-0002"]);
});

test("a run keeps the plan that it began with", async () => {
  const app = await openApp(workflow("flow", [gate("g"), script("a", "echo old")]));
  const run = await app.run("flow");
  writeFiles(app.config.home, { "workflows/flow.yaml": "steps: [" });
  expect((await decide(app, run, "approve")).result).toBe("old");
  await expect(app.run("flow")).rejects.toThrow(/flow.yaml:1/);
});

test("cancel stops what is in flight, and resume keeps what finished", async () => {
  const { calls, held, capabilities, release } = probes();
  const app = await openApp(
    workflow("flow", [call("a", "note"), call("b", "hold"), call("c", "note")], { sequential: true }),
    { capabilities },
  );
  const { run } = await start(app);
  await expect.poll(() => held.size).toBe(1);
  expect(statusesOf(await sendAndFollow(app, { type: "cancel", run: run.id }))).toEqual({
    a: "done",
    b: "skipped",
    c: "skipped",
  });
  held.clear();
  const [resumed] = await Promise.all([sendAndFollow(app, { type: "resume", run: run.id }), release("flow-0001 b")]);
  expect([resumed.status, calls]).toEqual(["done", ["a", "c"]]);
});

test("history keeps the newest finished runs", async () => {
  const app = await openApp({ ...workflow("flow", [script("a")]), "cuegate.yaml": { history: 2, historyDays: 0 } });
  for (const _ of [1, 2, 3, 4]) await app.run("flow");
  await expect
    .poll(async () => (await app.store.runs({ limit: 9 })).map(({ run }) => run.id))
    .toEqual(["flow-0004", "flow-0003"]);
  expect((await app.run("flow")).id).toBe("flow-0005");
});

test("a gate expires by itself, and nothing after it runs", async () => {
  const app = await openApp(workflow("flow", [gate("g", { timeout: 0.05 }), script("a")]));
  const { run } = await start(app);
  await expect.poll(async () => (await app.engine.view(run.id)).status).toBe("expired");
  expect(statusesOf(await app.engine.view(run.id))).toEqual({ g: "failed", a: "skipped" });
});

test("a click that comes again does not answer a child's second gate", async () => {
  const app = await openApp({
    ...workflow("flow", [child("w", "inner")]),
    ...workflow("inner", [gate("one"), gate("two")]),
  });
  const run = await app.run("flow");
  const click = { type: "decide", gate: { token: run.gates[0].token }, choice: "approve", by: operator };
  await sendAndFollow(app, click);
  expect(await app.engine.send(click)).toMatchObject({ refused: "decided" });
  expect((await app.engine.view(run.id)).gates).toMatchObject([{ step: "w/two" }]);
});

test("a branch that is revised beside a working one loses nothing when that one ends", async () => {
  const { capabilities, release } = probes();
  const steps = [
    call("a", "hold"),
    call("b", "hold"),
    gate("review", { independent: true, reviseTo: "b" }),
    call("join", "note", { value: "{{steps.a.result}} {{steps.b.result}}" }),
  ];
  const app = await openApp(workflow("flow", steps), { capabilities });
  const { run } = await start(app);
  const choose = async (choice) => {
    await expect.poll(async () => (await app.engine.view(run.id)).gates).toHaveLength(1);
    await app.engine.send({ type: "decide", gate: { run: run.id }, choice, feedback: "again", by: operator });
  };
  await release("flow-0001 b", "B1");
  await choose("revise");
  await release("flow-0001 a", "A");
  await release("flow-0001 b", "B2");
  await choose("approve");
  expect((await app.engine.follow(run.id)).result).toBe("A B2");
});

test("gated children approved out of order after a restart give outputs in input order", async () => {
  const files = {
    ...workflow("flow", [map("each", ["x", "y", "z"], [child("w", "inner", { v: "{{item}}" })])]),
    ...workflow("inner", [gate("g"), script("say", "echo $WF_INPUT_V")], { inputs: ["v"] }),
  };
  const first = await openApp(files);
  let run = await first.run("flow");
  await first.close();
  const app = await openApp({}, { home: first.config.home });
  for (const index of [2, 0, 1]) run = await decide(app, run, "approve", { step: `each[${index}]/w/g` });
  expect([run.status, stepOf(run, "each").outputs]).toEqual(["done", ["x", "y", "z"]]);
});

test("two answers in one tick, from two engines, give the join exactly once, 100 times", async () => {
  const { calls, capabilities } = probes();
  const steps = [gate("one", { independent: true }), gate("two", { independent: true }), call("join", "note")];
  const app = await openApp(workflow("flow", steps), { capabilities });
  const other = await openApp({}, { home: app.config.home, start: false, capabilities });
  for (let round = 1; round <= 100; round++) {
    const run = await app.run("flow");
    const engines = [app.engine, round % 2 ? app.engine : other.engine];
    await Promise.all(
      run.gates.map(({ token }, at) =>
        engines[at].send({ type: "decide", gate: { token }, choice: "approve", by: operator }),
      ),
    );
    expect([(await app.engine.follow(run.id)).status, calls.length]).toEqual(["done", round]);
  }
});

test("shutting down leaves a run resumable, and repeats only what is idempotent by itself", async () => {
  for (const idempotent of [true, false]) {
    const { calls, held, capabilities, release } = probes();
    const first = await openApp(
      workflow("flow", [call("a", "note"), call("b", "hold", {}, { idempotent })], { sequential: true }),
      { capabilities },
    );
    const { run } = await start(first);
    await expect.poll(() => held.size).toBe(1);
    await first.engine.close(0);
    await first.close();
    held.clear();
    const app = await openApp({}, { home: first.config.home, capabilities });
    if (!idempotent) {
      expect([(await app.engine.view(run.id)).status, held.size]).toEqual(["interrupted", 0]);
      await app.engine.send({ type: "resume", run: run.id, by: operator });
    }
    await release("flow-0001 b");
    expect([(await app.engine.follow(run.id)).status, calls]).toEqual(["done", ["a"]]);
  }
});

test("a gate is open no longer than the timeout of the step that holds it", async () => {
  const app = await openApp(
    workflow("flow", [
      { id: "s", kind: "switch", on: "{{run.id}}", timeout: 60, cases: { x: [] }, default: [gate("g")] },
    ]),
  );
  const { gates, steps } = await app.run("flow");
  expect(gates[0].expiresAt).toBe(steps[0].startedAt + 60_000);
});

test("notify gets neither the observation nor the result of a draft that never passed its gate", async () => {
  const steps = [
    script("a", "echo DRAFT", { observe: {} }),
    script("b", "echo DRAFT too"),
    script("lint", "exit 1"),
    gate("g"),
  ];
  const app = await openApp({
    ...workflow("flow", steps, { notify: "telegram:-5" }),
    "cuegate.yaml": { admins: ["telegram:1"] },
  });
  await app.engine.follow((await start(app, { trigger: { source: "event" } })).run.id);
  const sentTo = async (conversation) => JSON.stringify(await app.store.outbox({ conversation }));
  expect(await sentTo("telegram:1")).toMatch(/DRAFT.*partial-failed/);
  expect(await sentTo("telegram:-5")).not.toMatch(/DRAFT|partial-failed/);
});

test("a child's budget stops the child, and a resume grants it again", async () => {
  const open = async () => ({
    traits: {},
    ask: async () => ({ text: "ok", usage: { inputTokens: 60, outputTokens: 0 } }),
  });
  const steps = ["a", "b", "c", "d"].map((id) => ({ id, kind: "agent", prompt: "x" }));
  const app = await openApp(
    {
      ...workflow("flow", [child("w", "inner")]),
      ...workflow("inner", steps, { sequential: true, budget: { tokens: 100 } }),
    },
    { agents: { default: { open } } },
  );
  const run = await app.run("flow");
  expect(run).toMatchObject({ error: expect.stringContaining("budget"), usage: { inputTokens: 120 } });
  expect(await sendAndFollow(app, { type: "resume", run: run.id })).toMatchObject({
    status: "done",
    usage: { inputTokens: 240 },
  });
});

test("a run that is done or rejected is not resumed", async () => {
  const app = await openApp(workflow("flow", [gate("g")]));
  for (const choice of ["approve", "reject"]) {
    const { id } = await decide(app, await app.run("flow"), choice);
    expect(await app.engine.send({ type: "resume", run: id, by: operator })).toMatchObject({
      refused: "not-resumable",
    });
  }
});
