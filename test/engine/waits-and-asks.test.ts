import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { agent, call, decide, fileIn, gate, map, script, scriptedAgent, statusesOf, stepOf } from "../support/steps.js";

const [ann, bob, cat] = ["ann", "bob", "cat"].map((name) => ({ id: `portal:${name}`, name }));
const capabilities = {
  echo: ({ value }) => value,
  broken() {
    throw new Error("it is down");
  },
};
const echo = (id, value, more) => call(id, "echo", { value }, more);
const wait = (id, more) => ({ id, kind: "wait", ...more });
const ask = (id, fields, more) => ({ id, kind: "ask", fields, ...more });
const open = (steps, fields, options) => openApp(workflow("flow", steps, fields), { capabilities, ...options });
const act = (app, run, choice, more) =>
  app.engine.send({ type: "decide", gate: { run: run.id }, choice, by: ann, ...more });
const ended = async (app, { id }) => {
  await expect.poll(async () => (await app.engine.view(id)).finishedAt).toBeDefined();
  return app.engine.view(id);
};

test("a map of gates gives the items that were approved, however many wait at once", async () => {
  const items = [..."abcdefgh"];
  const app = await open([map("each", items, [gate("keep")])]);
  const run = await app.run("flow");
  expect(run.gates).toHaveLength(items.length);
  for (const [index, { token }] of run.gates.entries()) {
    await app.engine.send({ type: "decide", gate: { token }, choice: index % 4 ? "reject" : "approve", by: ann });
  }
  expect(await ended(app, run)).toMatchObject({ status: "done", result: '["a","e"]' });
});

test("a card lists failed items in their order, also once the run has been read from the store", async () => {
  const each = map("each", { range: 12 }, [call("item", "fussy", { item: "{{item}}" })], { concurrency: 1 });
  const fussy = ({ item }) => {
    if (item === 2 || item === 11) throw new Error("no");
  };
  const app = await open([each, gate("one"), gate("two")], { sequential: true }, { capabilities: { fussy } });
  const first = await app.run("flow");
  const second = await decide(app, first, "approve");
  const listed = ({ gates: [{ failures }] }) => failures.map(({ key }) => key);
  expect([listed(first), listed(second)]).toEqual([
    ["2", "11"],
    ["2", "11"],
  ]);
});

test("an answer that a wait will take for its time is asked for again until it is one", async () => {
  const app = await open([ask("a", [{ name: "time" }]), wait("w", { until: "{{steps.a.time}}" })]);
  const run = await app.run("flow");
  const answer = (time) => act(app, run, "answer", { values: { time } });
  expect(await answer("soonish")).toMatchObject({ refused: "bad-answer", problems: [{ input: "time" }] });
  expect((await answer("tomorrow 9:00")).refused).toBeUndefined();
});

describe("when", () => {
  test("skips a step that does not hold, whose references are empty, and what waits for it goes on", async () => {
    const steps = [
      echo("read", { amount: "{{input.amount}}" }),
      gate("review", { when: "{{steps.read.amount}} > 500" }),
      echo("end", "{{steps.review.status}}/{{steps.review.by}}"),
    ];
    const app = await open(steps, { inputs: [{ name: "amount", type: "int" }] });
    expect(await app.run("flow", { amount: 90 })).toMatchObject({ status: "done", result: "skipped/" });
    expect((await decide(app, await app.run("flow", { amount: 900 }), "approve")).result).toBe("done/operator");
  });

  test("adds no commit, and keeps a large map to its concurrency", async () => {
    const commitsOf = async (more) => {
      const app = await open([map("each", { range: 200 }, [echo("x", "{{item}}", more)], { concurrency: 1 })]);
      const run = await app.run("flow");
      return [run.steps[0].outputs.length, (await app.store.header(run.id)).version];
    };
    expect(await commitsOf({ when: "{{item}} >= 0" })).toEqual(await commitsOf({}));
  });

  test("that cannot be evaluated fails its step with the cause", async () => {
    const app = await open([echo("a", "text"), echo("b", 1, { when: "{{steps.a.result}} > 5" })]);
    expect((await app.run("flow")).error).toMatch(/^b: its "when" is faulty/);
  });
});

describe("onError: continue", () => {
  test("records the failure, and the run ends done with what `result` says", async () => {
    const steps = [call("feed", "broken", {}, { onError: "continue" }), script("say", 'echo "$WF_STEP_FEED_STATUS"')];
    const app = await open(steps, { result: "{{steps.say.result}}: {{steps.feed.error}}" });
    const run = await app.run("flow");
    expect([run.status, run.result, run.error]).toEqual(["done", "failed: it is down", undefined]);
    expect(statusesOf(run)).toEqual({ feed: "failed", say: "done" });
  });

  test("is not tried again by a resume for another step", async () => {
    const steps = [
      call("a", "broken", {}, { onError: "continue" }),
      echo("b", "{{steps.a.status}}"),
      script("c", "ls ok", { dependsOn: "b" }),
    ];
    const app = await open(steps);
    const run = await app.run("flow");
    writeFileSync(join(run.workspace, "ok"), "");
    await app.engine.send({ type: "resume", run: run.id, by: { id: "operator", operator: true } });
    expect((await ended(app, run)).steps.map(({ round }) => round)).toEqual([1, 1, 2]);
  });

  test("on a map lets the run end done with its failed items listed", async () => {
    const app = await open([map("each", ["a", "b"], [script("x", 'test "$WF_ITEM" = a')], { onError: "continue" })]);
    expect(await app.run("flow")).toMatchObject({ status: "done", failures: [{ key: "b" }] });
  });
});

describe("wait", () => {
  test("for a moment is followed to its end, and a longer one parks the run", async () => {
    const app = await open([wait("pause", { for: "{{input.length}}" })], {
      inputs: ["length"],
      concurrency: "parallel",
    });
    expect((await app.run("flow", { length: "50ms" })).status).toBe("done");
    expect(await app.run("flow", { length: "4h" })).toMatchObject({ status: "waiting", waits: [{ kind: "time" }] });
    expect((await app.run("flow", { length: "soon" })).error).toContain('"soon" is not a length of time');
  });

  test("until a time in the past goes on at once, and one that cannot be read fails", async () => {
    const app = await open([wait("later", { until: "{{input.when}}" })], { inputs: ["when"] });
    expect((await app.run("flow", { when: "2020-01-01T00:00Z" })).status).toBe("done");
    expect((await app.run("flow", { when: "after lunch maybe" })).error).toContain("cannot be read as a time");
  });

  const ci = (id, more) => wait(id, { event: "ci.finished", match: { branch: "{{run.id}}" }, ...more });

  test("for an event wakes only the run that it matches", async () => {
    const app = await open([ci("ci"), echo("end", "{{steps.ci.payload.ok}}")], { concurrency: "parallel" });
    const [first, second] = [await app.run("flow"), await app.run("flow")];
    await app.emit("ci.finished", { branch: second.id, ok: "green" });
    expect((await ended(app, second)).result).toBe("green");
    expect((await app.engine.view(first.id)).status).toBe("waiting");
  });

  test("for an event may match on a secret, which the store is not given", async () => {
    const key = "sk-not-a-real-key-4711-0123456789";
    const steps = [wait("ci", { event: "ci.finished", match: { token: "{{input.token}}" } })];
    const app = await open(steps, { inputs: [{ name: "token" }] }, { env: { OPENAI_API_KEY: key } });
    const run = await app.run("flow", { token: key });
    const stored = ["cuegate.db", "cuegate.db-wal"].map((file) => readFileSync(join(app.config.home, file), "latin1"));
    expect([run.status, stored.join().includes(key)]).toEqual(["waiting", false]);
    await app.emit("ci.finished", { token: key });
    expect((await ended(app, run)).status).toBe("done");
  });

  test("counts an event from before the step, but not from before the run, and uses it once", async () => {
    const app = await open([gate("g"), wait("one", { event: "ping" }), wait("two", { event: "ping" })], {
      sequential: true,
      concurrency: "parallel",
    });
    const earlier = await app.run("flow");
    await app.emit("ping", { n: 0 });
    await expect.poll(() => Date.now()).toBeGreaterThan(Date.now() + 1);
    const run = await app.run("flow");
    await app.emit("ping", { n: 1 });
    const waiting = await decide(app, run, "approve");
    expect([stepOf(waiting, "one").outputs.payload, stepOf(waiting, "two").status]).toEqual([{ n: 1 }, "waiting"]);
    await app.emit("ping", { n: 2 });
    expect(stepOf(await ended(app, run), "two").outputs.payload).toEqual({ n: 2 });
    expect((await decide(app, earlier, "approve")).status).toBe("done");
  });

  test.each([
    ["in time", "done"],
    ["too late", "partial-failed"],
  ])("an event that comes %s, while nothing is running, leaves the run %s", async (when, status) => {
    const app = await open([ci("ci", { timeout: when === "in time" ? "6s" : "1500ms" })], {}, { start: false });
    const run = await app.run("flow");
    const pastDeadline = () => expect.poll(() => Date.now()).toBeGreaterThan(run.waits[0].expiresAt + 1);
    if (when === "too late") await pastDeadline();
    await app.emit("ci.finished", { branch: run.id });
    await app.close();
    await pastDeadline();
    expect((await ended(await openApp({}, { home: app.config.home }), run)).status).toBe(status);
  });
});

describe("ask", () => {
  const fields = [
    { name: "category", enum: ["travel", "meals"], required: true },
    { name: "keep", type: "list", enum: "{{steps.draft.posts}}" },
    { name: "amount", type: "float", default: "{{steps.draft.amount}}" },
  ];
  const draft = echo("draft", { posts: ["one, with a comma", "two", "three"], amount: 12.5 });

  test("asks again for a wrong value, and gives typed answers", async () => {
    const app = await open([draft, ask("details", fields, { title: "How?" })]);
    const run = await app.run("flow");
    expect(run.gates).toMatchObject([{ title: "How?", asks: [{}, { options: { length: 3 } }, { default: 12.5 }] }]);
    expect(await act(app, run, "answer", { values: { category: "fun", amount: "lots" } })).toMatchObject({
      refused: "bad-answer",
      problems: [{ input: "amount" }, { input: "category" }],
    });
    expect((await act(app, run, "approve")).refused).toBe("choice-not-offered");
    await act(app, run, "answer", { values: { category: "Meals", keep: "3,1" } });
    const answers = { category: "meals", keep: ["one, with a comma", "three"], amount: 12.5, by: ann.id };
    expect(stepOf(await ended(app, run), "details").outputs).toEqual(answers);
  });

  test("takes a file, which the next run does not find", async () => {
    const app = await open([
      script("look", "find . -name '*.txt'"),
      ask("q", [{ name: "doc", type: "file", required: true }]),
      script("read", 'cat "$WF_STEP_Q_DOC"'),
    ]);
    const run = await app.run("flow");
    expect((await act(app, run, "answer", { values: { doc: "/etc/hostname" } })).message).toContain(
      "needs an attached file",
    );
    await act(app, run, "answer", { attachments: [{ name: "a.txt", bytes: Buffer.from("receipt") }] });
    expect((await ended(app, run)).result).toBe("receipt");
    expect(stepOf(await app.run("flow"), "look").result).toBe("");
  });

  test("that nobody answers ends the run expired", async () => {
    const app = await open([ask("q", ["note"], { timeout: "50ms" })]);
    expect(await ended(app, await app.run("flow"))).toMatchObject({
      status: "expired",
      error: "q: nobody answered in time",
    });
  });
});

describe("a gate", () => {
  test("needs its number of different people, and an edit starts the count again", async () => {
    const steps = [
      script("read", `echo '{"amount": 900}'`, { outputs: { amount: "int" } }),
      gate("g", {
        title: "Pay {{steps.read.amount}}?",
        approvals: 2,
        approvers: [ann.id, bob.id, cat.id],
        edit: ["read.amount"],
      }),
      echo("pay", "{{steps.read.amount}} {{steps.g.approvedBy}}"),
    ];
    const app = await open(steps);
    const run = await app.run("flow");
    await act(app, run, "approve");
    expect((await act(app, run, "approve")).refused).toBe("already-approved");
    expect((await act(app, run, "edit", { by: bob, values: { "read.amount": "9.5" } })).refused).toBe("bad-answer");
    await act(app, run, "approve", { by: bob, values: { "read.amount": "90" } });
    expect((await app.engine.follow(run.id)).gates).toMatchObject([
      { title: "Pay 90?", round: 2, approvedBy: [{ by: { id: bob.id } }] },
    ]);
    await act(app, run, "approve", { by: cat });
    const done = await ended(app, run);
    expect(done.result).toBe(`90 ["${bob.id}","${cat.id}"]`);
    expect(stepOf(done, "read").edits).toMatchObject([{ field: "amount", was: 900, by: { id: bob.id } }]);
  });

  test("puts an edited result in its out file exactly, with no model", async () => {
    const writer = scriptedAgent(() => "A draft");
    const steps = [
      agent("draft", "Write.", { out: "post.md" }),
      gate("g", { summaryFrom: "post.md", edit: ["draft"] }),
    ];
    const app = await open(steps, {}, { agents: { default: writer } });
    const run = await app.run("flow");
    await act(app, run, "edit", { values: { draft: "  *Mine* {{input.x}}\n" } });
    expect((await app.engine.follow(run.id)).gates).toMatchObject([{ round: 2, edited: { fields: ["draft"] } }]);
    const done = await decide(app, run, "approve");
    expect([done.result, fileIn(run, "post.md"), writer.prompts.length]).toEqual([
      "  *Mine* {{input.x}}\n",
      done.result,
      1,
    ]);
  });

  test.each([
    ["rejected", "onReject", "no too dear"],
    ["expired", "onTimeout", "no"],
  ])("runs its steps before the run ends %s", async (status, handler, said) => {
    const more = {
      [handler]: [script("tell", "echo no $WF_STEP_G_FEEDBACK")],
      timeout: status === "expired" ? "50ms" : "1h",
    };
    const app = await open([gate("g", more), echo("after", 1)]);
    const run = await app.run("flow");
    if (status === "rejected") await act(app, run, "reject", { feedback: "too dear" });
    const done = await ended(app, run);
    expect([done.status, stepOf(done, "tell").result, stepOf(done, "after").status]).toEqual([status, said, "skipped"]);
  });

  test("under a map leaves a rejected item out, which is no failure", async () => {
    const app = await open([
      map("each", ["a", "b"], [echo("make", "{{item}}"), gate("g"), echo("use", "{{steps.make.result}}!")]),
    ]);
    const run = await app.run("flow");
    await decide(app, run, "reject", { step: "each[0]/g" });
    expect(await decide(app, run, "approve")).toMatchObject({ status: "done", result: '["b!"]', failures: [] });
  });

  test("whose approvers come from a value fails when that gives nobody", async () => {
    const app = await open([gate("g", { approvers: ["{{input.boss}}"] })], {
      inputs: ["boss"],
      concurrency: "parallel",
    });
    expect((await app.run("flow")).error).toContain('"approvers" give nobody');
    const run = await app.run("flow", { boss: bob.id });
    expect([(await act(app, run, "approve")).refused, (await act(app, run, "approve", { by: bob })).refused]).toEqual([
      "not-approver",
      undefined,
    ]);
  });

  test("admits more people once it is escalated", async () => {
    const app = await open([gate("g", { approvers: [ann.id], escalate: { after: "1s", to: [bob.id] } })]);
    const run = await app.run("flow");
    expect((await act(app, run, "approve", { by: bob })).refused).toBe("not-approver");
    await expect.poll(async () => (await app.engine.view(run.id)).gates[0].escalation.isDone).toBe(true);
    expect((await act(app, run, "approve", { by: bob })).refused).toBeUndefined();
  });
});

test("a wait reads no other conversation's message or run, unless its conditions say whose", async () => {
  const listening = (name, event, match) => workflow(name, [wait("w", { event, match })]);
  const app = await openApp({
    ...listening("own", "*", { text: "yes" }),
    ...listening("bobs", "said", { user: bob.id }),
    ...listening("runs", "run.finished"),
    ...workflow("other", [script("a", "echo private")]),
  });
  const trigger = { source: "chat", user: ann, conversation: ann.id };
  const start = async (name) => (await app.engine.send({ type: "start", workflow: name, inputs: {}, trigger })).run;
  const runs = await start("runs");
  await app.run("other");
  const [own, bobs] = [await start("own"), await start("bobs")];
  const says = (user) =>
    app.triggers.emit("said", { text: "yes", of: user.name }, { source: "chat", user, conversation: user.id });
  await says(bob);
  const payloadOf = async (run) => (await ended(app, run)).steps[0].outputs.payload;
  expect((await payloadOf(bobs)).of).toBe("bob");
  await says(ann);
  expect((await payloadOf(own)).of).toBe("ann");
  expect((await payloadOf(runs)).workflow).toBe("bobs");
});

test("an open wait hears its conversation under the new id that a platform gives it", async () => {
  const app = await open([map("each", ["a"], [wait("w", { event: "said" })])]);
  const from = (conversation) => ({ source: "chat", user: ann, conversation });
  const { run } = await app.engine.send({ type: "start", workflow: "flow", inputs: {}, trigger: from("chat:-5:7") });
  await app.engine.follow(run.id);
  await app.store.moveConversation("chat:-5", "chat:-100");
  await app.triggers.emit("said", {}, from("chat:-100:7"));
  expect((await ended(app, run)).status).toBe("done");
  expect((await app.store.waitsOf(run.id))[0].conversation).toBe("chat:-100:7");
});
