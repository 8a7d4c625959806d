import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serveHttp } from "../../adapters/http/index.js";
import { openApp, workflow } from "../support/app.js";
import { makeHome, writeFiles } from "../support/home.js";
import { clientOf, gate, openServer, script } from "./server.js";

const ANONYMOUS = { authorization: undefined };
const HOOKED = { triggers: [{ webhook: { secret: "${HOOK}" } }], concurrency: "parallel" };
const GATED = { ...workflow("gated", [gate()], HOOKED), ".env": "HOOK=hook-secret-1\n" };
const NAMES = { name: "gated", id: "gated-0001" };

async function signIn({ server, post }) {
  const code = server.signInLink().split("/").at(-1);
  const reply = await post("/api/session", { code }, ANONYMOUS);
  return { code, reply, asBrowser: { ...ANONYMOUS, cookie: reply.headers["set-cookie"].split(";")[0] } };
}

test("every route but health, webhooks and signing in needs the token, and does nothing without it", async () => {
  const { send, get, run, routes, token } = await openServer(GATED);
  const before = await run("gated", "waiting");
  const all = await routes(NAMES);
  expect(
    all
      .filter(({ isOpen }) => isOpen)
      .map(({ method, template }) => `${method} ${template}`)
      .sort(),
  ).toEqual(["GET /healthz", "POST /api/session", "POST /hooks/{name}"]);
  for (const { method, path } of all.filter(({ isOpen }) => !isOpen)) {
    for (const authorization of [undefined, "Bearer wrong", "Bearer hook-secret-1", token]) {
      const reply = await send(method, `${path}?token=${token}`, undefined, { authorization });
      expect([method, path, reply.status]).toEqual([method, path, 401]);
      expect(reply.headers["www-authenticate"]).toContain("Bearer");
    }
  }
  expect(await get("/api/runs/gated-0001")).toEqual(before);
  expect(await get("/api/runs")).toHaveLength(1);
  expect((await send("GET", "/healthz", undefined, ANONYMOUS)).body).toEqual({ status: "ok" });
});

test("GET and HEAD on every URL decide nothing, start nothing and leave the sign-in link unused", async () => {
  const served = await openServer(GATED);
  const { server, send, get, run, routes, listen } = served;
  const before = await run("gated", "waiting");
  const link = new URL(server.signInLink());
  const query = "?choice=approve&round=1&enabled=false&_method=POST";
  for (const { path, isStream } of [...(await routes(NAMES)), { path: link.pathname, isStream: false }]) {
    await send("HEAD", path + query);
    if (isStream) (await listen(path + query)).close();
    else expect((await send("GET", path + query)).status).toBeLessThan(500);
  }
  expect(await get("/api/runs/gated-0001")).toEqual(before);
  expect(await get("/api/runs")).toHaveLength(1);
  expect(await get("/api/workflows/gated")).toMatchObject({ enabled: true });
  expect(link.search).toBe("");
  expect((await send("POST", "/api/session", { code: link.hash.split("/").at(-1) }, ANONYMOUS)).status).toBe(200);
});

test("a sign-in link works once, and sets a cookie that scripts and other sites cannot use", async () => {
  const served = await openServer({}, { config: { language: "zh" } });
  const { code, reply, asBrowser } = await signIn(served);
  expect(reply.body).toEqual({ language: "zh" });
  expect(reply.headers["set-cookie"]).toMatch(/HttpOnly.*SameSite=Strict/);
  expect(reply.headers["set-cookie"]).not.toContain(served.token);
  expect((await served.post("/api/session", { code }, ANONYMOUS)).status).toBe(401);
  expect((await served.send("GET", "/api/session", undefined, asBrowser)).status).toBe(200);
  for (const site of ["same-site", "cross-site"]) {
    expect((await served.send("GET", "/api/runs", undefined, { ...asBrowser, "sec-fetch-site": site })).status).toBe(
      401,
    );
  }
  expect((await served.send("DELETE", "/api/session", undefined, asBrowser)).status).toBe(200);
  expect((await served.send("GET", "/api/runs", undefined, asBrowser)).status).toBe(401);
});

test("a new token applies without a restart, and ends every session", async () => {
  const served = await openServer({}, { config: { http: { token: "the-first-token" } } });
  const { asBrowser } = await signIn(served);
  writeFiles(served.home, { "cuegate.yaml": { http: { port: 0, token: "quite-another-token" } } });
  await expect.poll(async () => (await served.send("GET", "/api/runs")).status).toBe(401);
  expect((await served.send("GET", "/api/runs", undefined, asBrowser)).status).toBe(401);
  expect(await clientOf(served.url, "quite-another-token").get("/api/runs")).toEqual([]);
});

test("a generated token is private, and lasts over a restart", async () => {
  const { app, server, home, token } = await openServer();
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(statSync(join(home, "http-token")).mode & 0o777).toBe(0o600);
  await server.close();
  await app.close();
  expect((await openServer({}, { home })).token).toBe(token);
});

test("a foreign Host or Origin is refused even with the token, unless it is in allowedHosts", async () => {
  const config = { http: { allowedHosts: ["bot.example"] } };
  const { post, send, get, url } = await openServer(workflow("quick", [script("say", "true")]), { config });
  const start = (headers) => post("/api/workflows/quick/execute", {}, headers);
  expect((await start({ host: "other.example" })).body).toMatchObject({
    refused: "foreign-host",
    message: expect.stringMatching(/allowedHosts/),
  });
  for (const origin of ["https://other.example", "null", "http://127.0.0.1:1", "https://bot.example.other.example"]) {
    expect(await start({ origin })).toMatchObject({ status: 403, body: { refused: "foreign-origin" } });
  }
  expect(await get("/api/runs")).toEqual([]);
  for (const headers of [
    { origin: url },
    { host: "localhost:9" },
    { host: "bot.example", origin: "https://bot.example" },
  ]) {
    const reply = await send("GET", "/api/runs", undefined, headers);
    expect(reply.status).toBe(200);
    expect(reply.headers).not.toHaveProperty("access-control-allow-origin");
  }
});

test("no reply holds a secret, even one that a script printed or a file spells out", async () => {
  const key = 'sk-a"quoted\\key';
  const config = { agents: { default: { model: "openai/any", apiKey: key } } };
  const source = `# ${key}\n${JSON.stringify({
    name: "gated",
    ...HOOKED,
    steps: [
      script("leak", "cat ../../../http-token ../../../.env ../../../key | tee leak.txt", {
        observe: { label: "Leak", from: { file: "leak.txt" }, as: "artifact" },
      }),
      gate({ summary: "{{steps.leak.result}}" }),
    ],
  })}`;
  const files = { ".env": GATED[".env"], key, "workflows/gated.yaml": source };
  const { send, get, run, routes, listen, token, home } = await openServer(files, { config });
  await run("gated", "waiting");
  const texts = [(await send("GET", "/api/runs/gated-0001/artifacts/leak.txt")).text];
  expect(texts[0]).toBe("[redacted]\nHOOK=[redacted]\n[redacted]");
  for (const { path, isStream } of (await routes(NAMES)).filter(({ method }) => method === "GET")) {
    if (isStream) {
      const { events } = await listen(path);
      await expect.poll(events).not.toEqual([]);
      texts.push(JSON.stringify(events()));
    } else {
      texts.push((await send("GET", path)).text);
    }
  }
  for (const secret of [token, "hook-secret-1", key, JSON.stringify(key).slice(1, -1)]) {
    expect(texts.join("\n")).not.toContain(secret);
  }

  const shown = await get("/api/workflows/gated");
  await send("PUT", "/api/workflows/gated", { source: `${shown.source}\n# edited`, version: shown.version });
  expect(readFileSync(join(home, "workflows/gated.yaml"), "utf8")).toBe(`${source}\n# edited`);
});

test("a taken port is explained, and so is HTTP being switched off", async () => {
  const port = Number(new URL((await openServer()).url).port);
  await expect(serveHttp(await openApp({ "cuegate.yaml": { http: { port } } }))).rejects.toThrow(
    new RegExp(`Port ${port} on 127.0.0.1 is already in use.*cuegate.yaml`),
  );
  await expect(serveHttp(await openApp({ "cuegate.yaml": { http: false } }))).rejects.toThrow("switched off");
});

test("the console's files need no token, come with a strict policy, and lead to no other file", async () => {
  const folder = makeHome({ "console/index.html": "<p>Hi", "console/main-1.js": "1", "private.js": "private" });
  const { send } = await openServer({}, { consoleFolder: join(folder, "console") });
  const page = await send("GET", "/", undefined, ANONYMOUS);
  expect(page.text).toBe("<p>Hi");
  expect(page.headers["content-security-policy"]).toMatch(
    /default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  );
  expect(page.headers["content-security-policy"]).not.toContain("unsafe");
  const asset = await send("GET", "/assets/main-1.js", undefined, { ...ANONYMOUS, "accept-encoding": "gzip" });
  expect(asset.headers).toMatchObject({
    "content-encoding": "gzip",
    "cache-control": expect.stringContaining("immutable"),
  });
  for (const path of ["/assets/..%2Fprivate.js", "/assets/../private.js", "/private.js"]) {
    expect((await send("GET", path)).status).toBe(404);
  }
});
