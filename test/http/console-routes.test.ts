import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { startModel } from "../support/model.js";
import { gate, openServer, script } from "./server.js";

const attachment = (name, text) => ({ name, base64: Buffer.from(text).toString("base64") });
const SECRET = "a-long-secret-value-123";

test("a run that is run again keeps its file, message, secret input and workspace, but for what is changed", async () => {
  const inputs = [{ name: "doc", type: "file" }, { name: "key" }, { name: "note" }];
  const steps = [script("say", `cat "$WF_INPUT_DOC"; echo " $WF_INPUT_NOTE \${#WF_INPUT_KEY}"`)];
  const api = await openServer(workflow("read", steps, { inputs }), { config: { http: { token: SECRET } } });
  const start = { inputs: { key: SECRET, note: "one" }, content: "hello", workspace: "mine" };
  const first = await api.run("read", "done", { ...start, attachments: [attachment("a.txt", "old")] });
  expect(first.actions).toContain("again");

  const same = await api.run("read", "done", { again: first.id, inputs: { note: "two" } });
  expect(same).toMatchObject({ result: `old two ${SECRET.length}`, workspace: first.workspace });
  expect(same.trigger.text).toBe("hello");
  const replaced = { inputs: { doc: "a.txt", key: null }, attachments: [attachment("a.txt", "new")] };
  expect((await api.run("read", "done", { again: first.id, ...replaced })).result).toBe("new one 0");
  expect((await api.post("/api/workflows/checkup/execute", { again: first.id })).status).toBe(404);
});

test("a webhook's run that is run again has the payload", async () => {
  const triggers = [{ webhook: { secret: SECRET } }];
  const api = await openServer(
    workflow("hooked", [gate({ title: "Ship {{trigger.payload.ref}}?" })], { triggers, concurrency: "parallel" }),
  );
  const { body } = await api.post("/hooks/hooked", { ref: "main" }, { authorization: `Bearer ${SECRET}` });
  const again = await api.run("hooked", "waiting", { again: body.id });
  expect(again.gates[0].title).toBe("Ship main?");
  expect(again.workspace).toBe(join(api.home, "workspaces/hooked", again.id));
});

test("a start that repeats a key says that it started nothing", async () => {
  const api = await openServer(workflow("one", [script("say", "true")]));
  const start = async () => (await api.post("/api/workflows/one/execute", {}, { "Idempotency-Key": "k" })).body;
  expect([(await start()).isReplayed, await start()]).toMatchObject([undefined, { id: "one-0001", isReplayed: true }]);
});

test("the operator may attach as much as chat takes, and a stranger's body is still cut off at 1 MiB", async () => {
  const steps = [script("count", 'wc -c < "$WF_INPUT_DOC"')];
  const api = await openServer(workflow("big", steps, { inputs: [{ name: "doc", type: "file" }] }));
  const size = 25 * 1024 * 1024;
  const run = await api.run("big", "done", { attachments: [attachment("big.txt", "x".repeat(size))] });
  expect(Number(run.result)).toBe(size);
  const body = { attachments: [attachment("big.txt", "x".repeat(1024 * 1024))] };
  expect((await api.post("/api/workflows/big/execute", body, { authorization: "Bearer wrong" })).status).toBe(413);
});

test("runs are found by words in any case and script, and by date, but not by a secret", async () => {
  const api = await openServer(workflow("pay", [script("say", "true")], { inputs: [{ name: "to" }] }), {
    config: { http: { token: SECRET } },
  });
  await api.run("pay", "done", { inputs: { to: "Éloïse 100%" } });
  const { createdAt } = await api.run("pay", "done", { inputs: { to: `张三 ${SECRET}` }, content: "Rent\0 due" });
  const found = async (query) => (await api.get(`/api/runs?${new URLSearchParams(query)}`)).map(({ id }) => id);
  expect(await found({ text: "éLOÏSE" })).toEqual(["pay-0001"]);
  expect(await found({ text: "%" })).toEqual(["pay-0001"]);
  expect(await found({ text: "rent 张" })).toEqual(["pay-0002"]);
  expect(await found({ text: " " })).toHaveLength(2);
  expect(await found({ text: "long-secret" })).toEqual([]);
  expect(await found({ since: createdAt })).toEqual(["pay-0002"]);
  expect(await found({ until: createdAt, text: "pay-000" })).toEqual(["pay-0001"]);
});

test("a resumed run keeps its failure among its milestones, and the retry is told from a revision", async () => {
  const api = await openServer(workflow("flaky", [script("try", "test -e ../fixed")]));
  const { id } = await api.run("flaky", "partial-failed");
  writeFiles(api.home, { "workspaces/fixed": "" });
  await api.post(`/api/runs/${id}/resume`);
  expect((await api.reach(id, "done")).steps).toMatchObject([{ round: 2, resumed: 1 }]);
  const statuses = (await api.get(`/api/runs/${id}/milestones`)).map(({ status }) => status);
  expect(statuses.slice(-3)).toEqual(["partial-failed", "running", "done"]);
});

test("files say where they come from, and an out file is kept as its step left it", async () => {
  const model = await startModel(() => "The draft");
  const steps = [{ id: "write", kind: "agent", prompt: "Write", out: "draft.md" }];
  const api = await openServer(workflow("post", steps), { config: { agents: { default: model.agent } } });
  const { id, workspace } = await api.run("post");
  writeFileSync(join(workspace, "draft.md"), "Another run's");
  expect(await api.get(`/api/runs/${id}/artifacts`)).toMatchObject([{ name: "draft.md", from: "out", step: "write" }]);
  expect((await api.send("GET", `/api/runs/${id}/artifacts/draft.md`)).text.trim()).toBe("The draft");
  expect((await api.get("/api/usage?days=1")).workflows).toMatchObject([{ name: "post", runs: 1 }]);
});

test("a closed gate is read by its token, and its decision is listed", async () => {
  const api = await openServer(workflow("ask", [gate()]));
  const { id, gates } = await api.run("ask", "waiting");
  await api.post(`/api/runs/${id}/decisions`, { choice: "reject", round: 1, feedback: "No" });
  expect(await api.get(`/api/waits/${gates[0].token}`)).toMatchObject({ status: "decided", actions: [] });
  expect(await api.get(`/api/runs/${id}/decisions`)).toMatchObject([
    { title: "Go on?", decision: { choice: "reject", feedback: "No", by: { id: "operator" } } },
  ]);
  expect((await api.send("GET", "/api/waits/nothing")).status).toBe(404);
});

test("the hook log is filtered before it is cut into pages", async () => {
  const hook = (name, more) => ({ name, event: name, actions: [{ type: "log", message: "hi" }], ...more });
  const api = await openServer({ "hooks.yaml": [hook("rare", { conditions: { env: "prod" } }), hook("usual")] });
  await api.app.start();
  for (const name of ["rare", "usual", "usual", "usual"]) await api.post("/api/events", { name });
  await expect.poll(async () => (await api.get("/api/hooks")).total).toBe(4);
  expect(await api.get("/api/hooks?limit=2&outcome=skipped")).toMatchObject({ total: 1, entries: [{ hook: "rare" }] });
  expect((await api.get("/api/hooks?text=USUAL&offset=2")).entries).toHaveLength(1);
});

test("a file that is not UTF-8 is not offered for editing, and is never replaced", async () => {
  const api = await openServer(workflow("gbk", [script("say", "true")]));
  const { file } = await api.get("/api/workflows/gbk");
  const bytes = Buffer.concat([Buffer.from([0x23, 0xd6, 0xd0, 0xce, 0xc4, 0x0a]), readFileSync(file)]);
  writeFileSync(file, bytes);
  const { version, uneditable } = await api.get("/api/workflows/gbk");
  expect(uneditable).toContain("not UTF-8");
  const saved = await api.send("PUT", "/api/workflows/gbk", { version, source: bytes.toString() });
  expect([saved.body.refused, readFileSync(file)]).toEqual(["not-editable", bytes]);
});

test("a secret's placeholder is never written: it turns back in a copy, and one that is stale is refused", async () => {
  const files = workflow("keyed", [script("say", `echo ${SECRET}`)]);
  const api = await openServer(files, { config: { http: { token: SECRET } } });
  const { source, version } = await api.get("/api/workflows/keyed");
  const copy = await api.post("/api/workflows", { source: source.replace("keyed", "copy") });
  expect(readFileSync(copy.body.file, "utf8")).toContain(SECRET);
  const stale = source.replace(/hidden-secret-\w+/, "hidden-secret-0123abcd");
  expect((await api.send("PUT", "/api/workflows/keyed", { source: stale, version })).body.message).toContain(
    "no longer",
  );
});

test("of two files with one name, the one that is named is read and deleted", async () => {
  const twin = { name: "twin", steps: [script("say", "true")] };
  const api = await openServer({ "workflows/a.yaml": twin, "workflows/b.yaml": twin });
  const { file } = (await api.get("/api/workflows")).find(({ name, mode }) => name === "twin" && !mode);
  const address = `/api/workflows/twin?file=${encodeURIComponent(file)}`;
  expect(await api.get(address)).toMatchObject({ file });
  await api.send("DELETE", address);
  expect((await api.get("/api/workflows")).filter(({ name }) => name === "twin")).toMatchObject([{ mode: "steps" }]);
});

test("a child and a persona say which workflows use them, and a check gives the references to complete", async () => {
  const steps = [
    { id: "call", kind: "workflow", call: "child" },
    { id: "write", kind: "agent", persona: "poet", prompt: "Go", outputs: { rhyme: "str" } },
  ];
  const api = await openServer({
    ...workflow("child", [script("say", "true")]),
    ...workflow("parent", steps, { inputs: [{ name: "topic" }] }),
    "personas/poet.md": "---\nname: poet\ndescription: Rhymes\n---\nRhyme.",
  });
  expect((await api.get("/api/workflows/child")).usedBy).toEqual(["parent"]);
  expect((await api.get("/api/personas/poet")).usedBy).toEqual(["parent"]);
  const { source } = await api.get("/api/workflows/parent");
  const { references } = (await api.post("/api/checks/workflows", { source, replaces: "parent" })).body;
  expect(references).toEqual(expect.arrayContaining(["input.topic", "steps.write.rhyme", "steps.call.result"]));
});

test("saving with another name takes the file, the runs and the off switch along", async () => {
  const api = await openServer(workflow("report", [script("say", "true")]));
  await api.run("report");
  await api.post("/api/workflows/report/toggle", { enabled: false });
  async function rename(noun, from, to) {
    const { source, version } = await api.get(`/api/${noun}s/${from}`);
    return (await api.send("PUT", `/api/${noun}s/${from}`, { source: source.replace(from, to), version })).body;
  }
  expect(await rename("workflow", "report", "weekly")).toMatchObject({
    file: expect.stringMatching(/weekly\.\w+$/),
    enabled: false,
    lastRun: { id: "report-0001" },
  });
  expect(await api.get("/api/workflows/report")).toMatchObject({ shipped: true });
  expect(await rename("persona", "writer", "poet")).toMatchObject({ file: join(api.home, "personas/poet.md") });
  expect(await rename("persona", "poet", "bard")).toMatchObject({ file: join(api.home, "personas/bard.md") });
  expect(readdirSync(join(api.home, "personas"))).toEqual(["bard.md"]);
});
