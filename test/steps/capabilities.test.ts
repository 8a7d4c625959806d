import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { call, decide, fileIn, script, scriptedAgent, sendAndFollow, stepOf } from "../support/steps.js";

test("filing the same things twice gives the same ids and no duplicates", async () => {
  const steps = [
    script("make", "echo 季度营收增长 > a.md"),
    call("file", "ingest_to_collection", { collection: "kb", path: "*.md" }),
    call("card", "upsert_context_card", {
      collection: "kb",
      keys: "q3",
      title: "Revenue",
      body: "Up",
      reference_doc_ids: ["{{steps.file.doc_id}}"],
    }),
    call("find", "search_collection", { collection: "kb", query: "营收" }),
  ];
  const app = await openApp(workflow("flow", steps, { sequential: true }));
  const [first, second] = [await app.run("flow"), await app.run("flow")].map((run) =>
    run.steps.map(({ outputs }) => outputs),
  );
  expect(second).toEqual(first);
  expect(first[3].hits).toMatchObject([{ id: first[1].doc_id, snippet: "季度营收增长" }]);
  expect(await app.knowledge.collections()).toEqual([{ name: "kb", documents: 1, cards: 1 }]);
});

test.each([
  ["none/*.md", "no file matches none/*.md"],
  ["picture", "picture is not UTF-8 text"],
])("ingesting %s fails with the cause", async (path, error) => {
  const app = await openApp({
    ...workflow("flow", [call("a", "ingest_to_collection", { collection: "kb", path })]),
    "workspaces/flow/picture": Buffer.from([0xff, 0xd8]),
  });
  expect((await app.run("flow")).error).toContain(`a: ${error}`);
});

test("send_message commits its text and files with the step, and only to a real address", async () => {
  const steps = [
    script("make", "echo hi > a.txt"),
    call("tell", "send_message", { text: "Look", files: ["a.txt"], to: "{{input.to}}" }),
  ];
  const app = await openApp(workflow("flow", steps, { sequential: true, inputs: ["to"] }));
  const run = await app.run("flow", { to: "telegram:5" });
  expect(await app.store.outbox({ run: run.id })).toMatchObject([
    { conversation: "telegram:5", notice: { text: "Look", files: [{ name: "a.txt", size: 3 }] } },
  ]);
  expect((await app.run("flow", { to: "bob" })).error).toContain('"bob" is not a conversation');
  expect((await app.run("flow")).error).toContain("nobody to send it to");
});

test("an embedder's capability gets typed arguments and one key for all its attempts", async () => {
  const calls = [];
  const create_ticket = (args, { idempotencyKey }) => {
    if (calls.push([args, idempotencyKey]) === 1) throw new Error("the tracker is busy");
    return { number: 7 };
  };
  const steps = [
    call("t", "create_ticket", { size: "{{input.n}}", title: "No. {{input.n}}" }, { retries: 1 }),
    script("say", "echo $WF_STEP_T_NUMBER"),
  ];
  const files = workflow("flow", steps, { inputs: [{ name: "n", type: "int" }] });
  const app = await openApp(files, { capabilities: { create_ticket }, backoffMs: 1 });
  expect((await app.run("flow", { n: "3" })).result).toBe("7");
  expect(calls).toEqual(Array(2).fill([{ size: 3, title: "No. 3" }, "flow-0001/t/1"]));
  await expect((await openApp(files)).run("flow")).rejects.toThrow(
    'No capability called "create_ticket" is registered',
  );
});

test("the shipped triage example classifies, maps, asks and files", async () => {
  const agent = scriptedAgent((prompt) =>
    prompt.includes("mainly tasks")
      ? '{"type": "tasks", "tasks": ["book a room", "send notes"]}'
      : "- [ ] book the walnut room",
  );
  const app = await openApp({}, { agents: { default: agent } });
  const run = await app.run("triage", { note: "We met." });
  expect(run.gates).toMatchObject([{ title: "File this under tasks?" }]);
  expect(stepOf(run, "each_task").count).toEqual({ total: 2, done: 2, failed: 0 });
  await decide(app, run, "approve");
  expect(await app.knowledge.search("walnut")).toMatchObject([{ title: "notes/triage-0001.md" }]);
});

test("the shipped writer and reviewer go round until the reviewer approves", async () => {
  let drafts = 0;
  const agent = scriptedAgent((prompt) =>
    prompt.includes("You are a reviewer")
      ? JSON.stringify({ approved: drafts > 1, comments: "Add an example" })
      : `Draft ${++drafts}`,
  );
  const run = await (await openApp({}, { agents: { default: agent } })).run("write-and-review", {
    brief: "Explain tides",
  });
  expect([run.result, fileIn(run, `${run.id}.md`)]).toEqual(["Draft 2", "Draft 2\n"]);
  expect(agent.prompts[2]).toMatch(/Draft 1[\s\S]*Add an example/);
});

test("the shipped research and report workflows run to their ends", async () => {
  const agent = scriptedAgent((prompt) =>
    prompt.includes("You are a researcher") ? "finding" : `${prompt.split("\nfinding").length - 1} weighed`,
  );
  const app = await openApp({}, { agents: { default: agent } });
  expect((await app.run("research", { topic: "bees" })).result).toBe("3 weighed");
  const report = await sendAndFollow(app, {
    type: "start",
    workflow: "report",
    inputs: { topic: "bees" },
    trigger: { source: "library" },
  });
  expect((await decide(app, report, "approve")).result).toBe(
    'Filed reports/report-0001.md in the collection "reports".',
  );
});

test("two uploads of one name are two documents, and each run's check looks for its own", async () => {
  const filing = { collection: "kb", path: "{{input.scan}}" };
  const steps = [call("file", "ingest_to_collection", filing, { check: { collection_has: filing } })];
  const app = await openApp(workflow("flow", steps, { inputs: [{ name: "scan", type: "file" }] }));
  for (const text of ["Ann's invoice", "Bob's invoice"]) {
    const attachments = [{ name: "scan.txt", bytes: Buffer.from(text) }];
    const start = { type: "start", workflow: "flow", inputs: {}, attachments, trigger: { source: "library" } };
    expect((await sendAndFollow(app, start)).status).toBe("done");
  }
  expect((await app.knowledge.search("invoice")).map(({ title }) => title)).toEqual(Array(2).fill("uploads/scan.txt"));
});

test("a map over the shipped report files each topic's own text, and each card says who can read it", async () => {
  const each = { id: "one", kind: "workflow", call: "report", with: { topic: "{{item}}" } };
  const steps = [{ id: "each", kind: "map", over: ["otters", "beavers"], do: [each] }];
  const agent = scriptedAgent((prompt) => `All about ${prompt.includes("otters") ? "otters" : "beavers"}`);
  const app = await openApp(workflow("flow", steps), { agents: { default: agent } });
  const { id } = await app.run("flow");
  await expect.poll(async () => (await app.engine.view(id)).gates).toHaveLength(2);
  const run = await app.engine.view(id);
  for (const gate of run.gates) {
    expect(gate.leadsToKnowledge).toBe(true);
    await decide(app, run, "approve", { step: gate.step });
  }
  await expect
    .poll(async () => (await app.knowledge.search("about")).map(({ snippet }) => snippet).sort())
    .toEqual(["All about beavers", "All about otters"]);
});

test("read_document gives a document's text, and nothing from outside the workspace", async () => {
  const app = await openApp({
    ...workflow("flow", [call("read", "read_document", { path: "{{input.path}}" })], { inputs: ["path"] }),
    "workspaces/flow/page.html": "<p>Total: 9&euro;</p>",
  });
  expect((await app.run("flow", { path: "page.html" })).result).toBe("Total: 9€");
  expect((await app.run("flow", { path: "../../cuegate.db" })).error).toContain("outside the workspace");
});
