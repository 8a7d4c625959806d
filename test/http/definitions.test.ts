import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { TEMPLATES } from "../../adapters/console/client/editor/templates.js";
import { workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { gate, openServer, script } from "./server.js";

const SOURCE =
  "# Why this exists.\r\nname: hello\r\nsteps:\r\n  - { id: say, kind: script, run: echo one }  # kept\r\n";
const FILE = "workflows/hello.yaml";
const read = (home, name = FILE) => readFileSync(join(home, name), "utf8");

test("the list gives triggers, the next fire time, the last run, load errors and what is missing", async () => {
  const triggers = [
    { cron: "0 9 1 1 *", timezone: "Asia/Taipei" },
    { message: ["go"] },
    { event: "a.*" },
    { webhook: { secret: "${HOOK}" } },
  ];
  const { get, post, run } = await openServer({
    ...workflow("all", [script("say", "true")], { triggers }),
    "workflows/broken.yaml": "steps: [",
  });
  await run("all");
  const byName = Object.fromEntries((await get("/api/workflows")).map((one) => [one.name, one]));
  expect(byName.all).toMatchObject({
    enabled: true,
    shipped: false,
    missing: [],
    lastRun: { id: "all-0001", status: "done" },
  });
  expect(byName.all.triggers.map(({ detail }) => detail)).toEqual([
    "0 9 1 1 * (Asia/Taipei)",
    "go",
    "a.*",
    "/hooks/all",
  ]);
  expect(new Date(byName.all.nextFire).toISOString()).toMatch(/-01-01T01:00:00/);
  expect(byName.broken.diagnostics[0]).toMatchObject({ severity: "error" });
  expect(byName.research).toMatchObject({ shipped: true, missing: [expect.stringContaining("agent")] });

  const toggle = async (body) => (await post("/api/workflows/all/toggle", body)).body;
  expect(await toggle(undefined)).not.toHaveProperty("nextFire");
  expect([await toggle({ enabled: false }), await toggle(undefined)]).toMatchObject([
    { enabled: false },
    { enabled: true },
  ]);
});

test("a workflow is created, edited and deleted, and its text is stored byte for byte", async () => {
  const { post, send, run, home } = await openServer();
  const created = await post("/api/workflows", { source: SOURCE });
  expect(created).toMatchObject({ status: 201, body: { name: "hello", format: "yaml", source: SOURCE } });
  expect((await run("hello")).result).toBe("one");
  const source = SOURCE.replace("one", "two");
  const { body: edited } = await send("PUT", "/api/workflows/hello", { source, version: created.body.version });
  expect(read(home)).toBe(source);
  expect((await run("hello")).result).toBe("two");
  expect((await send("DELETE", `/api/workflows/hello?version=${created.body.version}`)).status).toBe(409);
  expect((await send("DELETE", `/api/workflows/hello?version=${edited.version}`)).body).toEqual({ deleted: "hello" });
  expect(readdirSync(join(home, "workflows"))).toEqual([]);
  expect((await send("GET", "/api/workflows/hello")).status).toBe(404);
});

test("an invalid edit, a taken name and an edit over a change on disk are all refused, and no file changes", async () => {
  const { get, post, send, home } = await openServer({ [FILE]: SOURCE, ...workflow("other", [gate()]) });
  const { version } = await get("/api/workflows/hello");
  const put = async (source) => (await send("PUT", "/api/workflows/hello", { source, version })).body;
  expect(await put(SOURCE.replace("kind: script", "kind: scirpt"))).toMatchObject({
    refused: "invalid-definition",
    diagnostics: [{ line: 4 }],
  });
  expect(await put("")).toMatchObject({ refused: "invalid-definition" });
  expect(await put(SOURCE.replace("hello", "other"))).toMatchObject({ refused: "name-taken" });
  expect(await put(SOURCE.replace("hello", "Other"))).toMatchObject({ refused: "name-taken" });
  expect((await post("/api/workflows", { source: SOURCE, name: "second" })).body).toMatchObject({
    refused: "name-taken",
  });
  expect((await send("PUT", "/api/workflows/hello", { source: SOURCE })).status).toBe(400);
  expect(read(home)).toBe(SOURCE);
  writeFiles(home, { [FILE]: `${SOURCE}# theirs` });
  expect(await put(`${SOURCE}# mine`)).toMatchObject({ refused: "changed-on-disk" });
  expect(read(home)).toBe(`${SOURCE}# theirs`);
  expect(readdirSync(join(home, "workflows"))).toEqual(["hello.yaml", "other.yaml"]);
});

test("of two edits from the same version, one wins", async () => {
  const { get, send } = await openServer({ [FILE]: SOURCE });
  const { version } = await get("/api/workflows/hello");
  const edits = ["a", "b"].map((word) =>
    send("PUT", "/api/workflows/hello", { source: `${SOURCE}# ${word}`, version }),
  );
  expect((await Promise.all(edits)).map(({ status }) => status).sort()).toEqual([200, 409]);
});

test("saving keeps a symbolic link and the file's mode", async () => {
  const { get, send, home } = await openServer({ "repo/hello.yaml": SOURCE, "workflows/README.md": "" });
  chmodSync(join(home, "repo/hello.yaml"), 0o664);
  symlinkSync("../repo/hello.yaml", join(home, FILE));
  const { version } = await get("/api/workflows/hello");
  await send("PUT", "/api/workflows/hello", { source: `${SOURCE}# more`, version });
  expect(lstatSync(join(home, FILE)).isSymbolicLink()).toBe(true);
  expect(read(home, "repo/hello.yaml")).toContain("# more");
  expect(statSync(join(home, "repo/hello.yaml")).mode & 0o777).toBe(0o664);
});

test("a shipped workflow is edited as a copy, and comes back when that is deleted", async () => {
  const { get, send, home } = await openServer();
  const shipped = await get("/api/workflows/checkup");
  expect((await send("DELETE", "/api/workflows/checkup")).body).toMatchObject({ refused: "not-deletable" });
  const { body } = await send("PUT", "/api/workflows/checkup", {
    source: `# mine\n${shipped.source}`,
    version: shipped.version,
  });
  expect(body).toMatchObject({ shipped: false, file: join(home, "workflows/checkup.yaml") });
  await send("DELETE", "/api/workflows/checkup");
  expect(await get("/api/workflows/checkup")).toEqual(shipped);
});

test("a file with several workflows is not deleted for one of them", async () => {
  const list = ["one", "two"].map((name) => ({ id: name, name, description: "Help" }));
  const { send, home } = await openServer({ "workflows/list.json": list });
  expect((await send("DELETE", "/api/workflows/one")).body).toMatchObject({
    refused: "not-deletable",
    message: expect.stringMatching(/two/),
  });
  expect(existsSync(join(home, "workflows/list.json"))).toBe(true);
});

test("a name in a URL, a request or a file cannot leave the folder", async () => {
  const { post, send, home } = await openServer({ "outside.yaml": SOURCE });
  for (const name of [
    "..%2Foutside",
    "..%2Foutside.yaml",
    "..%5Coutside",
    encodeURIComponent(join(home, "outside")),
    "a%00b",
    "%E0%A4%A",
  ]) {
    for (const [method, body] of [["GET"], ["PUT", { source: SOURCE, version: "" }], ["DELETE"]]) {
      expect([name, (await send(method, `/api/workflows/${name}`, body)).status]).toEqual([name, 404]);
      expect([name, (await send(method, `/api/personas/${name}`, body)).status]).toEqual([name, 404]);
    }
    expect((await post(`/api/workflows/${name}/execute`)).status).toBe(404);
  }
  expect((await post("/api/workflows", { source: SOURCE, name: "../escaped" })).status).toBe(400);
  await post("/api/workflows", { source: SOURCE.replace("hello", "../escaped") });
  expect(readdirSync(home).filter((name) => name.includes("escaped"))).toEqual([]);
  expect(read(home, "outside.yaml")).toBe(SOURCE);
});

test("a definition called readme gets a file that the catalog reads", async () => {
  const { post, get } = await openServer();
  const reply = await post("/api/personas", { source: "---\nname: readme\n---\nYou write READMEs." });
  expect(reply.status).toBe(201);
  expect(await get("/api/personas/readme")).toMatchObject({ name: "readme" });
});

test("a graph's remark holds no part of a secret", async () => {
  const secret = `plum4711${"j".repeat(60)}`;
  const { post } = await openServer({ ".env": `ERP_TOKEN=${secret}` });
  const source = `steps: [{ id: say, kind: script, run: date, check: { run: "ping ${secret}" } }]`;
  const { graph } = (await post("/api/checks/workflows", { source, name: "ping" })).body;
  expect(graph.nodes[0].remarks).toEqual([{ kind: "check", subject: "ping [redacted]" }]);
});

test("a graph's remarks are data, for a client to word", async () => {
  const { post } = await openServer();
  const source = `steps:
  - { id: draft, kind: agent, prompt: Write. }
  - { id: trim, kind: agent, prompt: Trim., continue: draft, check: { file_nonempty: { path: a.md } } }`;
  const { graph } = (await post("/api/checks/workflows", { source, name: "write" })).body;
  expect(graph.nodes.map(({ remarks }) => remarks)).toEqual([
    undefined,
    [
      { kind: "continues", subject: "draft" },
      { kind: "check", subject: "file_nonempty" },
    ],
  ]);
});

test("a check gives diagnostics and a graph, and saves nothing", async () => {
  const { post, send } = await openServer({ [FILE]: SOURCE });
  const check = async (body) => (await post("/api/checks/workflows", body)).body;
  expect(await check({ source: SOURCE, replaces: "hello" })).toMatchObject({
    diagnostics: [],
    graph: { nodes: [{ id: "say" }] },
  });
  const faulty = await check({ source: SOURCE.replace("run:", "rnu:") });
  expect(faulty.diagnostics).toContainEqual(expect.objectContaining({ line: 4, hint: expect.stringContaining("run") }));
  expect(faulty).not.toHaveProperty("graph");
  for (const [name, source] of Object.entries(TEMPLATES)) {
    const { body } = await post(`/api/checks/${name === "persona" ? "personas" : "workflows"}`, { source });
    expect([name, body.diagnostics]).toEqual([name, []]);
  }
  expect((await send("GET", "/api/workflows/my-workflow")).status).toBe(404);
});

test("personas are listed, created, edited and deleted the same way", async () => {
  const { get, post, send, home } = await openServer();
  const source = "---\nname: poet\ndescription: Rhymes\n---\nYou rhyme.\n";
  expect((await post("/api/personas", { source: "---\nname: mute\n---\n" })).status).toBe(422);
  const { body: created } = await post("/api/personas", { source });
  expect(await get("/api/personas")).toContainEqual(expect.objectContaining({ name: "poet", description: "Rhymes" }));
  await send("PUT", "/api/personas/poet", { source: `${source}Briefly.\n`, version: created.version });
  expect(read(home, "personas/poet.md")).toContain("Briefly.");
  expect((await send("DELETE", "/api/personas/poet")).status).toBe(200);
  expect((await send("GET", "/api/personas/poet")).status).toBe(404);
});
