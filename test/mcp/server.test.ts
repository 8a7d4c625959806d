import { existsSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { askAndEdit } from "../support/ask-and-edit.js";
import { builtCommand, cuegate } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { codeIn, connectMcp } from "./client.js";

const script = (id, run, more = {}) => ({ id, kind: "script", run, ...more });
const greet = workflow("greet", [script("say", 'echo "Hello, $WF_INPUT_WHO"')], {
  description: "Says hello",
  inputs: [{ name: "who", required: true }],
});
const held = (fields) =>
  workflow("held", [script("wait", "touch began; until [ -e go ]; do sleep 0.02; done; echo through")], fields);
const release = (home) => writeFileSync(join(home, "workspaces/held/go"), "");
const gated = (name, gate = {}) =>
  workflow(name, [
    script("draft", 'echo x >> drafts; printf "Draft %s\\033[2J" "$(grep -c x drafts)" > draft.md'),
    { id: "review", kind: "gate", title: "Publish it?", summaryFrom: "draft.md", reviseTo: "draft", ...gate },
    script("publish", "echo published"),
  ]);
const accept = (content) => ({ action: "accept", content });
const asReader =
  (answers) =>
  ({ message }, count) =>
    accept({ ...answers[count - 1], code: codeIn(message) ?? "" });

async function open(files, options = {}) {
  const home = options.home ?? makeHome(files);
  const mcp = await connectMcp(builtCommand, home, options);
  onTestFinished(() => mcp.client.close());
  return { ...mcp, home };
}

test("a model lists, validates, runs and searches, and each mistake tells it what to do", async () => {
  const file = [
    script("write", "echo 'Bees dance to give directions.' > bees.md"),
    {
      id: "file",
      kind: "capability",
      call: "ingest_to_collection",
      dependsOn: ["write"],
      with: { collection: "notes", path: "bees.md" },
    },
  ];
  const files = { ...greet, ...workflow("file", file), "workflows/broken.yaml": "steps: [{ id: a, kind: scrpt }]" };
  const { client, call, mistake, errors, home } = await open(files);

  const names = (await client.listTools()).tools.map(({ name }) => name.replace("cuegate_", ""));
  expect(names).toEqual(["list", "guide", "validate", "run", "status", "cancel", "search", "read"]);
  const listing = await call("list");
  expect(listing.folder).toBe(join(home, "workflows"));
  expect(listing.workflows).toContainEqual(expect.objectContaining({ name: "broken", state: "broken" }));
  expect((await call("list", { containing: "SAYS HELLO" })).workflows).toMatchObject([
    { name: "greet", inputs: [{ name: "who" }] },
  ]);

  const [, example] = (await call("guide")).match(/```yaml workflow\n([\s\S]*?)```/);
  expect(await call("validate", { source: example })).toMatchObject({
    valid: true,
    names: ["release-notes"],
    problemCount: 0,
  });
  const typo = await call("validate", { source: example.replace("steps.commits", "steps.comits") });
  expect(typo).toMatchObject({ valid: false, problems: expect.stringMatching(/draft\.yaml:\d+:\d+[\s\S]*"commits"/) });
  expect((await call("validate", { workflow: "broken" })).problems).toContain("script");

  const run = await call("run", { workflow: "greet", inputs: { who: "$(touch owned) {{run.id}}" }, text: null });
  expect(run).toMatchObject({ id: "greet-0001", status: "done", result: "Hello, $(touch owned) {{run.id}}" });
  await call("run", { workflow: "file" });
  expect((await call("status")).runs.map(({ id }) => id)).toEqual(["file-0001", "greet-0001"]);
  expect((await call("status", { run: "file-0001", step: "file" })).outputs.count).toBe(1);
  const { hits } = await call("search", { query: 'bees "dance' });
  expect((await call("read", { id: hits[0].id })).text).toContain("Bees dance");
  expect(await call("search", { query: "wasps" })).toMatchObject({ hits: [], collections: [{ name: "notes" }] });

  expect(await mistake("run", { name: "greet" })).toMatch(/workflow[\s\S]*takes workflow, inputs, text, wait/);
  expect(await mistake("run", { workflow: "gret" })).toContain('Did you mean "greet"?');
  expect(await mistake("run", { workflow: "greet", inputs: { whom: "x" } })).toMatch(
    /whom[\s\S]*Its inputs are: .*"who"/,
  );
  expect(await mistake("run", { workflow: "greet", inputs: "who=x" })).toMatch(/expected object[\s\S]*inputs/);
  expect(await mistake("run", { workflow: "broken" })).toMatch(/broken\.yaml:1:\d+/);
  expect(await mistake("status", { run: "greet-0001", wait: 600 })).toContain("50");
  expect(await mistake("status", { run: "greet-0009" })).toContain("cuegate_status with no arguments");
  expect(await mistake("status", { run: "greet-0001", step: "sey" })).toContain("Its steps are say");
  expect(await mistake("cancel", { run: "greet-0001" })).toContain("already ended");
  expect(await mistake("validate", {})).toContain('either "source"');
  expect(await mistake("read", { id: "nothing" })).toContain("cuegate_search");
  await expect(call("approve", { run: "greet-0001" })).rejects.toThrow(/no tool called "cuegate_approve"/);
  expect(errors).toEqual([]);
});

test("a long run is reported and goes on between calls, as does one queued behind it", async () => {
  const { call, home } = await open(held({ concurrency: "queue" }));
  expect(await call("run", { workflow: "held", wait: 0.05 })).toMatchObject({
    status: "running",
    next: expect.stringContaining("cuegate_status"),
  });
  expect(await call("run", { workflow: "held", wait: 0 })).toMatchObject({ id: "held-0002", status: "queued" });
  expect(await call("run", { workflow: "held", wait: 0 })).toMatchObject({ id: "held-0003" });
  expect(await call("cancel", { run: "held-0001" })).toMatchObject({ status: "cancelled" });
  release(home);
  const { store } = await openApp({}, { home, start: false });
  await expect.poll(async () => (await store.header("held-0003")).run.status).toBe("done");
  expect(await call("status", { run: "held-0002", wait: 30 })).toMatchObject({ status: "done", result: "through" });
});

test("a running bot executes the run, so it outlasts the host's session", async () => {
  const bot = await openApp(held());
  const { call, client, home } = await open({}, { home: bot.config.home });
  await call("run", { workflow: "held", wait: 0 });
  await expect.poll(() => existsSync(join(home, "workspaces/held/began"))).toBe(true);
  await client.close();
  release(home);
  expect(await bot.engine.follow("held-0001")).toMatchObject({ status: "done", result: "through" });
});

test("a long result comes in pages that add up to it, with no key in them", async () => {
  const key = "sk-not-a-real-key-0123456789";
  const whole = `${"é😀".repeat(5330)}${key}${"x".repeat(20_000)}`;
  const files = { ...workflow("long", [script("print", "cat text")]), "workspaces/long/text": whole };
  const { call } = await open(files, { env: { OPENAI_API_KEY: key } });
  const pages = [await call("run", { workflow: "long" })];
  while (pages.at(-1).nextOffset)
    pages.push(await call("status", { run: "long-0001", offset: pages.at(-1).nextOffset }));
  expect(pages.map((page) => "steps" in page)).toEqual([true, false, false]);
  expect(pages.map(({ result }) => result).join("")).toBe(whole.replace(key, "[redacted]"));
});

test("the person revises and approves through forms that show each draft", async () => {
  const answers = [{ decision: "revise" }, { decision: "revise", feedback: "Shorter" }, { decision: "approve" }];
  const { call, forms, home } = await open(gated("post"), { person: asReader(answers) });
  expect(await call("run", { workflow: "post" })).toMatchObject({ status: "done", result: "published" });
  expect(forms.map(({ message }) => message)).toEqual([
    expect.stringMatching(/^Publish it\?[\s\S]*Draft 1\ufffd\[2J/),
    expect.stringMatching(/^Revise needs feedback/),
    expect.stringMatching(/round 2[\s\S]*Draft 2/),
  ]);
  const { store } = await openApp({}, { home, start: false });
  expect((await store.gates({ run: "post-0001" })).map(({ decision }) => decision)).toMatchObject([
    { choice: "revise", feedback: "Shorter" },
    { choice: "approve", by: { id: "operator", name: "the operator in test-host" } },
  ]);
});

test("the person answers an ask and edits a gate through forms, and a wrong value is asked for again", async () => {
  const answers = [
    { keep: [] },
    { keep: ["1", "3"], count: 2 },
    { decision: "edit" },
    { draft: "Mine" },
    { decision: "approve" },
  ];
  const { call, forms } = await open(askAndEdit, { person: asReader(answers) });
  expect(await call("run", { workflow: "flow" })).toMatchObject({ status: "done", result: 'Mine ["a","c"] 2 .' });
  expect(forms[1].message).toMatch(/"keep" is required[\s\S]*3\. c/);
  expect(forms[3].requestedSchema.properties.draft.default).toBe("Theirs");
});

test("nothing but a person's explicit choice, on a gate that is theirs, decides it", async () => {
  const answers = [
    { action: "decline" },
    { action: "cancel" },
    accept({}),
    { action: "accept" },
    accept({ decision: "yes" }),
    accept({ decision: "reject" }),
  ];
  const files = { ...gated("post"), ...gated("theirs", { approvers: ["telegram:7"] }) };
  const { call, mistake, forms } = await open(files, { person: (_form, count) => answers[count - 1] });
  const waiting = await call("run", { workflow: "post" });
  expect(waiting).toMatchObject({ status: "waiting", next: expect.stringContaining("Only a person") });
  expect(JSON.stringify(waiting)).not.toContain("token");
  await call("status", { run: "post-0001" });
  expect(forms).toHaveLength(1);
  expect(await mistake("status", { run: "post-0001", ask: true, decision: "approve" })).toContain("decision");
  for (let asked = 1; asked < 5; asked++)
    expect((await call("status", { run: "post-0001", ask: true })).status).toBe("waiting");
  expect((await call("status", { run: "post-0001", ask: true })).status).toBe("rejected");

  await call("run", { workflow: "theirs" });
  expect(await call("status", { run: "theirs-0001", ask: true })).toMatchObject({
    status: "waiting",
    next: expect.stringContaining("approvers"),
  });
  expect(forms).toHaveLength(6);
});

test("a gate that a host may clip names a file with all of it, and is approved only with the code at its end", async () => {
  const summary = `${"Pay 10. ".repeat(4000)}And pay 90000.`;
  let file = "";
  function person({ message }, count) {
    file = message.split("\n")[1].replace("~", home);
    expect([codeIn(message), readFileSync(file, "utf8")]).toEqual([undefined, expect.stringContaining(summary)]);
    return accept({ decision: "approve", code: ["", "1", codeIn(readFileSync(file, "utf8"))][count - 1] });
  }
  const { call, forms, home } = await open(gated("post", { summaryFrom: undefined, summary }), { person });
  expect((await call("run", { workflow: "post" })).status).toBe("done");
  expect(forms.map(({ message }) => message.startsWith("Not approved yet"))).toEqual([false, true, true]);
  expect(existsSync(file)).toBe(false);
});

test("a form holds no character that would turn its text round", async () => {
  const files = workflow("post", [{ id: "review", kind: "gate", title: "Pay?", summary: "Pay \u202e001" }]);
  const { call, forms } = await open(files, { person: () => ({ action: "decline" }) });
  await call("run", { workflow: "post", wait: 50 });
  expect(forms[0].message).toContain("Pay \ufffd001");
});

test("a gate of two short lines needs no code, and its approval counts after the call has timed out", async () => {
  let approve = (_answer) => {};
  const person = () => new Promise((resolve) => (approve = resolve));
  const { client, call, forms } = await open(gated("post", { summaryFrom: undefined, summary: "Pay 10" }), { person });
  const timeout = new AbortController();
  const running = client.callTool({ name: "cuegate_run", arguments: { workflow: "post" } }, undefined, {
    signal: timeout.signal,
  });
  await expect.poll(() => forms[0]?.message).toBe("Publish it? (post-0001, round 1)\nPay 10");
  timeout.abort();
  await expect(running).rejects.toThrow();
  expect((await call("status", { run: "post-0001" })).status).toBe("waiting");
  approve(accept({ decision: "approve" }));
  await expect.poll(async () => (await call("status")).runs[0].status).toBe("done");
});

test("with no agent configured, a host's model does the step if it is lent, and otherwise the line to add is named", async () => {
  const files = workflow("poem", [{ id: "write", kind: "agent", prompt: "Write of bees" }]);
  const model = ({ messages }) => `On ${messages[0].content.text.match(/bees/)}`;
  const lending = await open(files, { model });
  expect(await lending.call("run", { workflow: "poem" })).toMatchObject({ status: "done", result: "On bees" });
  const { mistake } = await open(files, { name: "claude-code" });
  expect(await mistake("run", { workflow: "poem" })).toContain("agents: { default: { acp: [claude-agent-acp] } }");
});

test("a form is withdrawn when its gate is decided elsewhere", async () => {
  const person = (_form, count) => (count === 1 ? { action: "decline" } : new Promise(() => {}));
  const { call, forms, home } = await open(gated("post"), { person });
  await call("run", { workflow: "post" });
  const running = call("status", { run: "post-0001", ask: true, wait: 30 });
  await expect.poll(() => forms.length).toBe(2);
  await cuegate(home, ["approve", "post-0001"]);
  expect((await running).status).toBe("done");
  expect(forms[1].signal.aborted).toBe(true);
});

test("with no forms a gate goes to the admins' chat, and inside a step nothing is started or asked", async () => {
  const { call, home } = await open({ ...gated("post"), "cuegate.yaml": { admins: ["telegram:7"] } });
  expect((await call("run", { workflow: "post" })).next).toContain("cuegate approve post-0001");
  const { store } = await openApp({}, { home, start: false });
  expect(await store.outbox({ conversation: "telegram:7" })).toMatchObject([{ notice: { kind: "gate" } }]);

  const inner = await open(
    {},
    { home, env: { CUEGATE_RUN: "other-0001" }, person: () => accept({ decision: "approve" }) },
  );
  expect((await inner.call("status", { run: "post-0001", ask: true })).status).toBe("waiting");
  expect(inner.forms).toEqual([]);
  await expect(inner.call("run", { workflow: "post" })).rejects.toThrow("no tool");
  expect(readFileSync(join(home, "workspaces/post/drafts"), "utf8")).toBe("x\n");
});

test("a line that is not JSON is survived, and the server leaves when the host hangs up", async () => {
  const server = cuegate(makeHome(), ["mcp"], { stdin: "pipe" });
  server.stdin.write('not json\n{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
  await expect.poll(server.output).toContain('"id":1');
  server.stdin.end();
  const { exitCode, stdout } = await server;
  expect({ exitCode, answer: JSON.parse(stdout) }).toEqual({
    exitCode: 0,
    answer: { jsonrpc: "2.0", id: 1, result: {} },
  });
});

test("text that the person clears in a form stays cleared", async () => {
  const files = workflow("flow", [
    {
      id: "q",
      kind: "ask",
      fields: [
        { name: "cc", default: "boss" },
        { name: "count", type: "int", default: 2 },
      ],
    },
    script("draft", `echo '{"note": "rude"}'`, { outputs: { note: "str" } }),
    { id: "review", kind: "gate", edit: ["draft.note"] },
    script("send", 'echo "[$WF_STEP_Q_CC] $WF_STEP_Q_COUNT [$WF_STEP_DRAFT_NOTE]"'),
  ]);
  const answers = [{ cc: "" }, { decision: "edit" }, { "draft.note": "" }, { decision: "approve" }];
  const { call } = await open(files, { person: asReader(answers) });
  expect(await call("run", { workflow: "flow" })).toMatchObject({ status: "done", result: "[] 2 []" });
});

test("a gate's file that a killed server left is deleted, and one that may be on show is not", async () => {
  const names = [".gate-0a1b.txt", ".gate-2c3d.txt"];
  const home = makeHome(Object.fromEntries(names.map((name) => [name, "A draft"])));
  utimesSync(join(home, names[0]), 0, 0);
  await open({}, { home });
  expect(names.map((name) => existsSync(join(home, name)))).toEqual([false, true]);
});

test("a workflow is found by the title that people know it by", async () => {
  const { call } = await open(workflow("ec", [script("a", "true")], { title: "Expense claim" }));
  expect((await call("list", { containing: "expense" })).workflows).toMatchObject([
    { name: "ec", title: "Expense claim" },
  ]);
});
