import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workflow } from "../support/app.js";
import { askAndEdit } from "../support/ask-and-edit.js";
import { writeFiles } from "../support/home.js";
import { gate, openServer, REVIEWED, script } from "./server.js";

const refusal = (status, refused) => ({ status, body: { refused } });

test("execute takes inputs, text, a file and a workspace, and records the operator", async () => {
  const steps = [script("say", 'echo "$WF_INPUT_COUNT $WF_TRIGGER_TEXT $(cat "$WF_INPUT_NOTES")"')];
  const inputs = [
    { name: "count", type: "int" },
    { name: "notes", type: "file" },
  ];
  const { run, home, send } = await openServer(workflow("say", steps, { inputs }));
  const attachments = [{ name: "../notes.txt", base64: btoa("noted") }];
  expect(
    await run("say", "done", { inputs: { count: "3" }, content: "hello", workspace: "other", attachments }),
  ).toMatchObject({
    result: "3 hello noted",
    inputs: { count: 3, notes: "uploads/notes.txt" },
    workspace: join(home, "workspaces/other"),
    trigger: { source: "http", user: { operator: true } },
  });
  expect((await send("GET", "/api/runs/say-0001/artifacts/uploads/notes.txt")).text).toBe("noted");
});

test("an ask takes values and a file, and a gate an edit", async () => {
  const { run, post, get } = await openServer(askAndEdit);
  expect((await run("flow", "waiting")).gates[0]).toMatchObject({
    actions: ["answer"],
    asks: [{ name: "keep" }, {}, {}],
  });
  const answer = (body) => post("/api/runs/flow-0001/answers", body);
  expect(await answer({ values: { keep: ["z"] } })).toMatchObject({
    status: 400,
    body: { problems: [{ input: "keep" }] },
  });
  await answer({ values: { keep: ["b"] }, attachments: [{ name: "n.txt", base64: btoa("noted") }] });
  await expect.poll(async () => (await get("/api/runs/flow-0001")).gates[0]?.step).toBe("review");
  const edited = await post("/api/runs/flow-0001/decisions", { choice: "edit", round: 1, values: { draft: "Mine" } });
  expect(edited.body.gates).toMatchObject([{ round: 2, summary: "Mine", edited: { fields: ["draft"] } }]);
  await post("/api/runs/flow-0001/decisions", { choice: "approve", round: 2 });
  await expect.poll(async () => (await get("/api/runs/flow-0001")).result).toBe('Mine ["b"] 1 noted.');
});

test("a repeated Idempotency-Key gives the first run, even while that one holds the workspace", async () => {
  const { post, get } = await openServer(workflow("gated", [gate()]));
  const start = () => post("/api/workflows/gated/execute", undefined, { "idempotency-key": "once" });
  expect([await start(), await start()]).toMatchObject(Array(2).fill({ status: 202, body: { id: "gated-0001" } }));
  expect(await get("/api/runs")).toHaveLength(1);
});

test("a start that cannot go ahead says why, and makes no run", async () => {
  const { post, get, run } = await openServer({
    ...workflow("gated", [gate()], { inputs: [{ name: "count", type: "int" }] }),
    ...workflow("off", [gate()], { enabled: false }),
    ...workflow("asks", [{ id: "ask", kind: "agent", prompt: "Hi" }]),
    "workflows/broken.yaml": "steps: [{ id: a, kind: scirpt }]",
  });
  const start = (name, body = {}) => post(`/api/workflows/${name}/execute`, body);
  expect((await start("gatd")).body).toMatchObject({
    refused: "unknown-workflow",
    message: expect.stringMatching(/Did you mean "gated"/),
  });
  expect(await start("off")).toMatchObject(refusal(409, "disabled"));
  expect(await start("asks")).toMatchObject(refusal(422, "not-configured"));
  expect(await start("broken")).toMatchObject({ status: 422, body: { diagnostics: [{ line: 1 }] } });
  expect(await start("gated", { inputs: { count: "many" } })).toMatchObject({
    status: 400,
    body: { problems: [{ input: "count" }] },
  });
  for (const body of ["{nope", "[]", "null", { input: {} }, { inputs: [] }, new Uint8Array([0x22, 0xff, 0x22])]) {
    expect(await start("gated", body)).toMatchObject(refusal(400, "malformed"));
  }
  expect(await start("gated", { content: "x".repeat(1024 * 1024) })).toMatchObject(refusal(413, "too-large"));
  expect(await get("/api/runs")).toEqual([]);
  await run("gated", "waiting");
  expect(await start("gated")).toMatchObject({ status: 409, body: { refused: "busy", run: "gated-0001" } });
  expect(await get("/api/runs")).toHaveLength(1);
});

test("a decision names its round, so an old one cannot approve a new draft", async () => {
  const { post, get, send, run, reach } = await openServer(workflow("post", REVIEWED));
  const { id } = await run("post", "waiting");
  const decide = (body) => post(`/api/runs/${id}/decisions`, body);
  expect((await decide({ choice: "approve" })).body.message).toContain("name the round");
  expect(await decide({ choice: "revise", round: 1 })).toMatchObject(refusal(400, "needs-feedback"));
  expect((await decide({ choice: "revise", round: 1, feedback: "shorter" })).status).toBe(200);
  await reach(id, "waiting", 2);
  expect(await decide({ choice: "approve", round: 1 })).toMatchObject(refusal(409, "decided"));
  expect(await get("/api/gates")).toMatchObject([{ run: id, round: 2 }]);

  const rounds = await get(`/api/runs/${id}/gates`);
  expect(rounds).toMatchObject([{ decision: { feedback: "shorter", by: { operator: true } } }, { status: "open" }]);
  const draft = async (query) => (await send("GET", `/api/runs/${id}/artifacts/draft.md${query}`)).text;
  expect([await draft(`?hash=${rounds[0].files[0].hash}`), await draft("")]).toEqual(["Draft \n", "Draft shorter\n"]);
  expect(await get(`/api/runs/${id}/attempts?step=draft`)).toMatchObject([{ state: { key: "draft", round: 1 } }]);
  expect((await get(`/api/runs/${id}/tries`)).map(({ key }) => key)).toContain("draft");

  await decide({ choice: "approve", round: 2 });
  expect((await reach(id, "done")).result).toBe("shipped");
  expect(await get("/api/gates")).toEqual([]);
});

test("a gate that is someone else's needs an override, which is recorded", async () => {
  const { post, get, run } = await openServer(workflow("gated", [gate({ approvers: ["telegram:1"] })]));
  const { id } = await run("gated", "waiting");
  const said = { choice: "reject", round: 1 };
  expect(await post(`/api/runs/${id}/decisions`, said)).toMatchObject(refusal(403, "needs-override"));
  expect((await post(`/api/runs/${id}/decisions`, { ...said, override: true })).status).toBe(200);
  expect(await get(`/api/runs/${id}/gates`)).toMatchObject([{ decision: { choice: "reject", override: true } }]);
});

test("cancel stops a run, and resume keeps what finished", async () => {
  const steps = [
    script("count", "echo x >> count; wc -l < count"),
    script("hold", "test -e go || sleep 600", { dependsOn: "count" }),
  ];
  const { post, get, run, reach } = await openServer(workflow("slow", steps));
  const { id, workspace } = await run("slow", "running");
  await expect.poll(async () => (await get(`/api/runs/${id}`)).steps[1].status).toBe("running");
  expect(await post(`/api/runs/${id}/resume`)).toMatchObject(refusal(409, "not-resumable"));
  await post(`/api/runs/${id}/cancel`);
  await reach(id, "cancelled");
  expect(await post(`/api/runs/${id}/cancel`)).toMatchObject(refusal(409, "already-ended"));
  expect(await post(`/api/runs/${id}/resume`, { from: "nothing" })).toMatchObject(refusal(400, "unknown-step"));
  writeFiles(workspace, { go: "" });
  await post(`/api/runs/${id}/resume`);
  expect((await reach(id, "done")).steps[0].result).toBe("1");
  await post(`/api/runs/${id}/resume`, { from: "count" });
  expect((await reach(id, "done")).steps[0].result).toBe("2");
});

test("the list of runs filters and pages", async () => {
  const { get, send, run } = await openServer({
    ...workflow("ok", [script("say", "true")]),
    ...workflow("bad", [script("say", "false")]),
  });
  for (const name of ["ok", "bad", "ok"]) await run(name, name === "ok" ? "done" : "partial-failed");
  const ids = async (query) => (await get(`/api/runs?${query}`)).map(({ id }) => id);
  expect(await ids("limit=2")).toEqual(["ok-0002", "bad-0001"]);
  expect(await ids("before=bad-0001")).toEqual(["ok-0001"]);
  expect(await send("GET", "/api/runs?before=gone-0001")).toMatchObject(refusal(404, "unknown-run"));
  expect(await ids("workflow=ok")).toEqual(["ok-0002", "ok-0001"]);
  expect(await ids("status=partial-failed,queued")).toEqual(["bad-0001"]);
  for (const query of ["status=finished", "limit=0", "limit=501", "limit=x"]) {
    expect(await send("GET", `/api/runs?${query}`)).toMatchObject(refusal(400, "malformed"));
  }
});

test("every route of a run answers 404 for one that does not exist", async () => {
  const { send, routes } = await openServer();
  const all = (await routes({ id: "nothing-0001", name: "file" })).filter(({ path }) => path.startsWith("/api/runs/"));
  expect(all.length).toBeGreaterThan(10);
  const bodies = {
    decisions: { choice: "approve", round: 1 },
    messages: { text: "Hi" },
    permissions: { token: "none", choice: "deny" },
  };
  for (const { method, path } of all) {
    const body = method === "POST" ? bodies[path.split("/").at(-1)] : undefined;
    expect([path, (await send(method, `${path}?under=each`, body)).status]).toEqual([path, 404]);
  }
});

test("a map's items come in pages and in order, with their labels and failures", async () => {
  const each = {
    id: "each",
    kind: "map",
    over: "{{input.items}}",
    do: [{ id: "one", kind: "capability", call: "check", with: { item: "{{item}}" } }],
  };
  const check = ({ item }) => (item.endsWith("1") ? Promise.reject(new Error("no good")) : item);
  const files = workflow("many", [each], { inputs: [{ name: "items", type: "list" }] });
  const { get, run } = await openServer(files, { capabilities: { check } });
  const items = Array.from({ length: 12 }, (_, index) => `item ${index}`);
  const { id, failures } = await run("many", "partial-failed", { inputs: { items } });
  expect(failures).toHaveLength(2);
  expect(await get(`/api/runs/${id}?detail=outline`)).toMatchObject({
    steps: [{ count: { total: 12, done: 10, failed: 2 } }],
  });
  const page = await get(`/api/runs/${id}/steps?under=each&offset=9&limit=2`);
  expect(page).toMatchObject({ total: 12, steps: [{ label: "item 9" }, { label: "item 10" }] });
  expect((await get(`/api/runs/${id}/steps?under=each&status=failed`)).steps).toMatchObject([
    { key: "each[1]/one", error: "no good" },
    { key: "each[11]/one" },
  ]);
});

test("a run's graph has branches and edges back, no implied edges, and outlasts its file", async () => {
  const route = {
    id: "route",
    kind: "switch",
    on: "{{steps.first.result}}",
    cases: { a: [script("left", "true")] },
    default: [],
  };
  const { get, send, run, home } = await openServer(
    workflow("shape", [script("first", "echo a"), route, gate({ reviseTo: "first" })]),
  );
  const { id } = await run("shape", "waiting");
  await send("DELETE", "/api/workflows/shape");
  expect(existsSync(join(home, "workflows/shape.yaml"))).toBe(false);
  const { nodes, edges } = await get(`/api/runs/${id}/graph`);
  expect(nodes.map(({ id }) => id)).toEqual(["first", "route", "left", "review"]);
  expect(edges.map(({ from, to, label, back }) => [from, to, label ?? back].join(" ").trim()).sort()).toEqual([
    "first route",
    "left review",
    "review first true",
    "route left a",
    "route review",
  ]);
});

test.for([
  [{}, ["review ship"]],
  [{ onReject: [script("undo", "true")] }, ["review ship", "review undo"]],
])("the step after a gate with %j is drawn after that gate", async ([fields, expected]) => {
  const { get, run } = await openServer(workflow("shape", [gate(fields), script("ship", "true")]));
  const { edges } = await get(`/api/runs/${(await run("shape", "waiting")).id}/graph`);
  expect(edges.map(({ from, to }) => `${from} ${to}`).sort()).toEqual(expected);
});

test("a step that holds others says what it awaits, once nothing inside it is at work", async () => {
  const each = (id, steps) => ({ id, kind: "map", over: ["a", "b"], do: steps });
  const held = (file) => `until [ -e "$HOME/${file}" ]; do sleep 0.02; done`;
  const branch = (id, step) => ({ id, kind: "switch", on: "{{run.id}}", cases: { "many-0001": [step] } });
  const { get, post, reach, home } = await openServer({
    ...workflow("child", [branch("way", gate())]),
    ...workflow(
      "many",
      [
        each("rests", [{ id: "rest", kind: "wait", for: "1h" }]),
        each("mixed", [
          script("work", `[ "$WF_ITEM" = a ] || ${held("item")}`),
          { id: "nap", kind: "wait", for: "1h" },
        ]),
        branch("route", { id: "pause", kind: "wait", for: "1h" }),
        script("busy", held("beside")),
        each("asks", [{ id: "inner", kind: "workflow", call: "child" }]),
      ].map((step) => ({ ...step, independent: true })),
    ),
  });
  const { body } = await post("/api/workflows/many/execute", {});
  expect(body).toMatchObject({ id: "many-0001" });
  const { id } = body;
  async function awaited() {
    const { steps, waits } = await get(`/api/runs/${id}?detail=outline`);
    const holders = steps.filter(({ awaits }) => awaits).map((step) => `${step.id}: ${step.awaits}`);
    return [`${waits.length} waits`, ...holders];
  }
  await expect.poll(awaited).toEqual(["4 waits", "rests: other", "route: other", "asks: person"]);
  const { steps: inner } = await get(`/api/runs/${id}/steps?under=asks`);
  const waiting = inner.filter(({ awaits }) => awaits === "person").map(({ key }) => key);
  expect(waiting.sort()).toEqual(["asks[0]/inner", "asks[0]/inner/way", "asks[1]/inner", "asks[1]/inner/way"]);
  const all = ["5 waits", "rests: other", "mixed: other", "route: other", "asks: person"];
  writeFiles(home, { item: "" });
  await expect.poll(awaited).toEqual(all);
  writeFiles(home, { beside: "" });
  await reach(id, "waiting");
  expect(await awaited()).toEqual(all);
});

test("artifacts are served sandboxed, never as a script, and never from the disk", async () => {
  const files = {
    "page.html": "<script>1</script>",
    "code.js": "1",
    "logo.svg": "<svg/>",
    "报告 1.bin": new Uint8Array([0, 255]),
  };
  const { get, send, run } = await openServer({
    ...workflow("show", [gate({ summaryFrom: "*" })]),
    ...Object.fromEntries(Object.entries(files).map(([name, content]) => [`workspaces/show/${name}`, content])),
  });
  const { id } = await run("show", "waiting");
  expect(await get(`/api/runs/${id}/artifacts`)).toHaveLength(4);
  const types = [];
  for (const [name, content] of Object.entries(files)) {
    const { bytes, headers } = await send("GET", `/api/runs/${id}/artifacts/${encodeURIComponent(name)}`);
    expect(bytes).toEqual(Buffer.from(content));
    expect(headers["content-security-policy"]).toMatch(/^sandbox; default-src 'none'/);
    expect(headers["x-content-type-options"]).toBe("nosniff");
    types.push(headers["content-type"].split(";")[0]);
  }
  expect(types).toEqual(["text/html", "text/plain", "image/svg+xml", "application/octet-stream"]);
  expect((await send("GET", `/api/runs/${id}/artifacts/..%2F..%2Fcuegate.yaml`)).status).toBe(404);
});

test("deliveries are listed, and failed ones can be sent again", async () => {
  const { app, get, post, run } = await openServer(
    workflow("tell", [script("say", "echo hi")], { notify: "telegram:1" }),
  );
  const { id } = await run("tell");
  const ended = async () => (await get(`/api/runs/${id}/deliveries`)).find(({ kind }) => kind === "ended");
  expect(await ended()).toMatchObject({ conversation: "telegram:1", status: "pending" });
  const outboxMessage = (await app.store.outbox({ run: id })).find(({ notice }) => notice.kind === "ended");
  await app.store.settle(outboxMessage, { status: "failed", attempts: 1, error: "blocked" });
  expect(await ended()).toMatchObject({ status: "failed", error: "blocked" });
  expect((await post(`/api/runs/${id}/resend`)).body.queued).toBeGreaterThan(0);
  expect(await ended()).toMatchObject({ status: "pending" });
});
