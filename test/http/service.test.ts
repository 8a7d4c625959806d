import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { workflow } from "../support/app.js";
import { cuegate } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { clientOf, gate, openServer, script } from "./server.js";

test("an event fires hooks once for each key, and the log says what fired and why not", async () => {
  const action = { type: "workflow", workflow: "greet", inputs: { who: "{{trigger.payload.who}}" } };
  const { post, get, reach } = await openServer({
    ...workflow("greet", [script("say", 'echo "hi $WF_INPUT_WHO"')], { inputs: [{ name: "who" }] }),
    "hooks.yaml": [
      { name: "always", event: "user.*", actions: [action] },
      { name: "never", event: "user.joined", conditions: { who: "nobody" }, actions: [action] },
    ],
  });
  const emit = () => post("/api/events", { name: "user.joined", payload: { who: "you" } }, { "idempotency-key": "1" });
  expect([(await emit()).status, (await emit()).status]).toEqual([202, 202]);
  expect((await reach("greet-0001", "done")).result).toBe("hi you");
  const outcomes = async () =>
    (await get("/api/hooks")).entries.map(({ hook, outcome }) => `${hook} ${outcome}`).sort();
  await expect.poll(outcomes).toEqual(["always fired", "never skipped"]);
  for (const body of [{}, { name: "" }, { name: "user.*" }, "{"])
    expect((await post("/api/events", body)).status).toBe(400);
  expect(await get("/api/runs")).toHaveLength(1);
});

test("a body nested too deeply to store is refused as bad input", async () => {
  const hooked = workflow("hooked", [gate()], { triggers: [{ webhook: { secret: "${HOOK}" } }] });
  const { post, get } = await openServer({ ...hooked, ".env": "HOOK=hook-secret-1" });
  const deep = `${"[".repeat(100_000)}${"]".repeat(100_000)}`;
  expect((await post("/api/events", `{"name": "deep", "payload": ${deep}}`)).status).toBe(400);
  expect((await post("/hooks/hooked", deep, { authorization: "Bearer hook-secret-1" })).status).toBe(400);
  expect(await get("/api/runs")).toEqual([]);
  expect((await post("/api/events", { name: "flat", payload: ["\\", `"${deep}`] })).status).toBe(202);
});

test("knowledge is listed, searched and read", async () => {
  const { app, get, send } = await openServer();
  await app.knowledge.ingest("notes", [{ path: "a/b.md", text: "Otters hold hands" }]);
  expect(await get("/api/knowledge")).toEqual([{ name: "notes", documents: 1, cards: 0 }]);
  const [hit] = await get(`/api/knowledge/search?query=${encodeURIComponent('"otters*')}`);
  expect(await get(`/api/knowledge/entries/${encodeURIComponent(hit.id)}`)).toMatchObject({
    text: "Otters hold hands",
  });
  expect(await get("/api/knowledge/search?query=otters&collection=other")).toEqual([]);
  expect((await send("GET", "/api/knowledge/entries/nothing")).status).toBe(404);
});

test("metrics are in Prometheus's text format, with labels escaped", async () => {
  const { send, run } = await openServer({ "workflows/odd.yaml": { name: 'say "hi"', steps: [gate()] } });
  await run("odd", "waiting");
  const { text, headers } = await send("GET", "/metrics");
  expect(headers["content-type"]).toContain("version=0.0.4");
  const lines = text.trimEnd().split("\n");
  for (const line of lines) expect(line).toMatch(/^(# (HELP|TYPE) \w+ .+|\w+(\{(\w+="([^"\\]|\\.)*",?)+\})? [\d.]+)$/);
  expect(lines).toContain('cuegate_runs{workflow="say \\"hi\\"",status="waiting"} 1');
  expect(lines).toContain("cuegate_open_gates 1");
  expect(lines).toContain('cuegate_http_responses_total{code="202"} 1');
});

test("the OpenAPI document and the manual list the same routes", async () => {
  const { get, send, routes } = await openServer();
  expect(await get("/openapi.json")).toMatchObject({
    openapi: "3.1.0",
    info: { title: "Cuegate" },
    security: [{ token: [] }],
  });
  const manual = readFileSync(new URL("../../docs/http.md", import.meta.url), "utf8");
  const documented = [...manual.matchAll(/^(?:\| )?`((?:GET|POST|PUT|DELETE) \/[^`?]*)/gm)].map(([, route]) => route);
  expect((await routes({})).map(({ method, template }) => `${method} ${template}`).sort()).toEqual(documented.sort());
  expect((await send("GET", "/api/nothing")).body).toMatchObject({
    refused: "not-found",
    message: expect.stringMatching(/openapi.json/),
  });
  const wrong = await send("GET", "/api/workflows/checkup/execute");
  expect(wrong).toMatchObject({ status: 405, headers: { allow: "POST" } });
});

test("`cuegate start` serves the API and the built console, logs run ids, and stops with a stream open", async () => {
  const home = makeHome({ "cuegate.yaml": { http: { port: 0 } }, ...workflow("quick", [script("say", "echo hi")]) });
  const bot = cuegate(home, ["start"], { env: { CUEGATE_TOKEN: "token-from-the-environment" } });
  await expect.poll(bot.output).toMatch(/http:\S+sign-in\/\S+/);
  const { send, run, listen } = clientOf(/http:\/\/[\d.:]+/.exec(bot.output())[0], "token-from-the-environment");
  const assets = (await send("GET", "/")).text.match(/(?<=(src|href)=")[^"]+/g);
  expect(assets).toHaveLength(3);
  for (const asset of assets) expect([asset, (await send("GET", asset)).status]).toEqual([asset, 200]);
  await run("quick");
  await expect.poll(bot.output).toContain('"run":"quick-0001"');
  await listen("/api/stream");
  bot.kill("SIGTERM");
  expect((await bot).exitCode).toBe(0);
  expect(bot.output()).not.toContain("token-from-the-environment");
});
