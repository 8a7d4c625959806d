import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { planOf, problemsOf } from "../support/catalog.js";
import { call, map, script, stepOf } from "../support/steps.js";
import { serve } from "./server.js";

const request = (args, more) => call("ask", "http_request", args, more);
const open = (args, fields = { inputs: ["x"] }, files = {}) =>
  openApp({ ...workflow("flow", [request(args)], fields), ...files });

test("a value of any text arrives in its own place in the path, the query and the JSON", async () => {
  const { url, requests } = await serve();
  const x = "{{input.x}}";
  const app = await open({ url: `${url}/a/<${x}>/b?p=${x}`, query: { q: x }, json: { deep: [{ x }] } });
  const signs = fc.string({ unit: fc.constantFrom(..."/?#&=%.\\\"'+ @:\n{}é汉a"), minLength: 1 });
  for (const text of fc.sample(signs, { seed: 1, numRuns: 15 }).map((one) => `.${one}.`)) {
    expect((await app.run("flow", { x: text })).status).toBe("done");
    const { method, url: path, body, headers } = requests.at(-1);
    const { pathname, searchParams } = new URL(path, url);
    expect(pathname.split("/").map(decodeURIComponent)).toEqual(["", "a", `<${text}>`, "b"]);
    expect([...searchParams]).toEqual([
      ["p", text],
      ["q", text],
    ]);
    expect([method, headers["content-type"], JSON.parse(body)]).toEqual([
      "POST",
      "application/json",
      { deep: [{ x: text }] },
    ]);
  }
});

test("it gives the status, the text and the data, and keeps a long id whole", async () => {
  const body = '{"id":1234567890123456789,"rows":[1,2]}';
  const { url, requests } = await serve(() => ({ status: 201, body }));
  const json = { n: "{{input.n}}", note: "{{input.x}}" };
  const steps = [
    request({ url, method: "put", json }),
    map("each", "{{steps.ask.json.rows}}", script("say", 'echo "$WF_ITEM"')),
  ];
  const app = await openApp(workflow("flow", steps, { inputs: ["x", { name: "n", type: "int" }] }));
  const run = await app.run("flow", { n: 3 });
  expect(requests).toMatchObject([{ method: "PUT", body: '{"n":3}' }]);
  expect(stepOf(run, "ask")).toMatchObject({
    result: body,
    outputs: { status: 201, json: { id: "1234567890123456789" } },
  });
  expect(stepOf(run, "each").outputs).toEqual(["1", "2"]);
});

test.each([
  [{ body: { a: "{{input.x}}" } }, "a=%3Ca%26b%3E"],
  [{ body: "a={{input.x}}", headers: { "Content-Type": "application/x-www-form-urlencoded" } }, "a=%3Ca%26b%3E"],
  [{ body: "<n>{{input.x}}</n>", headers: { "content-type": "text/xml" } }, "<n>&#60;a&#38;b&#62;</n>"],
  [{ body: "Say {{input.x}}" }, "Say <a&b>"],
])("a value in the body %j is escaped for its type", async (args, body) => {
  const { url, requests } = await serve();
  await (await open({ url, ...args })).run("flow", { x: "<a&b>" });
  expect(requests).toMatchObject([{ body }]);
});

test.each([
  [{ url: "/items/{{input.x}}" }, "..", "another path"],
  [{ url: "/items/{{input.x}}/all" }, undefined, "{{input.x}} is empty"],
  [
    { url: "/", headers: { "X-Note": "{{input.x}}" } },
    "a\r\nX-Admin: 1",
    'the header "X-Note" would hold a line break',
  ],
  [{ url: "/", saveTo: "{{input.x}}" }, "../out", "outside the workspace"],
])("%j with %j sends nothing", async (args, x, error) => {
  const { url, requests } = await serve();
  const run = await (await open({ ...args, url: url + args.url })).run("flow", x ? { x } : {});
  expect(run.error).toContain(error);
  expect(requests).toEqual([]);
});

test("a private host is reached where the author wrote it, and not where a person or a redirect names it", async () => {
  const other = await serve();
  const { url, requests } = await serve((asked) =>
    asked.url === "/away" ? { status: 302, headers: { location: other.url } } : "ok",
  );
  const config = { base: `${url}/`, repo: "acme/app", all: [url] };
  const app = await openApp({
    ...workflow("constant", [request({ url: "{{config.base}}/repos/{{config.repo}}" })], { config }),
    ...workflow("listed", [map("each", "{{config.all}}", request({ url: "{{item}}/listed" }))], { config }),
    ...workflow("given", [request({ url: "{{input.x}}" })], { inputs: [{ name: "x", default: `${url}/default` }] }),
    ...workflow("mapped", [map("each", "{{input.x}}", request({ url: "{{item}}" }))], {
      inputs: [{ name: "x", type: "list" }],
    }),
    ...workflow("away", [request({ url: `${url}/away` })]),
  });
  for (const name of ["constant", "listed", "given"]) expect((await app.run(name)).status).toBe("done");
  for (const [name, inputs] of [
    ["given", { x: `${url}/other` }],
    ["mapped", { x: [url] }],
    ["away", {}],
  ])
    expect((await app.run(name, inputs)).error).toContain("is not a public address");
  expect(requests.map((asked) => asked.url)).toEqual(["/repos/acme/app", "/listed", "/default", "/away"]);
  expect(other.requests).toEqual([]);
});

test("a secret of any name is sent, and is in no error and no stored row", async () => {
  const secret = "p@ss/w0rd-9f8e7d";
  const { url, requests } = await serve(({ headers }) => ({ status: 403, body: `bad key ${headers["x-key"]}` }));
  const args = { url: url.replace("//", "//me:{{secret.ERP}}@"), headers: { "X-Key": "{{secret.ERP}}" } };
  const app = await open(args, {}, { ".env": `ERP=${secret}` });
  const run = await app.run("flow");
  expect(requests[0].headers).toMatchObject({ "x-key": secret, authorization: `Basic ${btoa(`me:${secret}`)}` });
  expect(run.error).toBe(`ask: ${new URL(url).host} answered 403 Forbidden: bad key [redacted]`);
  expect(readFileSync(join(app.config.home, "cuegate.db-wal")).includes(secret)).toBe(false);
});

test("no run starts without its secret, and none sends it to a host that a person chose", async () => {
  const { url, requests } = await serve();
  const args = { url: "{{input.x}}", query: { key: "{{secret.ERP}}" } };
  const fields = { inputs: [{ name: "x", default: url }] };
  await expect((await open(args, fields)).run("flow")).rejects.toThrow("The secret ERP is not set. Add `ERP=...`");
  const app = await open(args, fields, { ".env": "ERP=abc123def" });
  expect((await app.run("flow", { x: `${url}/mine` })).error).toContain(
    "a secret goes only to a host that the workflow names",
  );
  expect(requests).toEqual([]);
});

test.each(["windows-1252", "ISO-8859-1"])("an answer in %s keeps its euro sign and its quotes", async (charset) => {
  const headers = { "content-type": `text/plain; charset=${charset}` };
  const { url } = await serve(() => ({ body: Buffer.from("\x805 \x93caf\xe9\x94", "latin1"), headers }));
  expect((await (await open({ url })).run("flow")).result).toBe("€5 “café”");
});

test("bytes are saved whole, text is read in its charset, and what is neither fails", async () => {
  const bytes = Buffer.from([0xd6, 0xd0, 0xce, 0xc4]);
  const headers = (path) => (path === "/gbk" ? { "content-type": "text/plain; charset=GBK" } : {});
  const { url } = await serve((asked) => ({ body: bytes, headers: headers(asked.url) }));
  const saved = await (await open({ url, saveTo: "in/a.bin" })).run("flow");
  expect(readFileSync(join(saved.workspace, saved.result))).toEqual(bytes);
  const app = await open({ url: `${url}/{{input.x}}` });
  expect((await app.run("flow", { x: "gbk" })).result).toBe("中文");
  expect((await app.run("flow", { x: "raw" })).error).toContain('is not utf-8 text. Add "saveTo"');
});

test("an answer past the limit fails", async () => {
  const { url } = await serve(() => Buffer.alloc(17 * 1024 * 1024, "a"));
  expect((await (await open({ url })).run("flow")).error).toContain("more than the limit of 16 MiB");
});

test("only a request that reads runs again by itself", () => {
  const steps = [{}, { method: "head" }, { json: {} }, { method: "DELETE" }].map((args, index) =>
    call(`s${index}`, "http_request", { url: "https://example.com", ...args }),
  );
  expect(planOf({ steps }).steps.map(({ idempotent }) => idempotent)).toEqual([true, true, false, false]);
});

test.each([
  [{ url: "example.com/a" }, "a URL begins with https://"],
  [{ url: "https://{{input.x}}.example.com/" }, "{{input.x}} would choose the host"],
  [{ url: "https://example.com{{input.x}}" }, "{{input.x}} would choose the host"],
  [{ url: "{{input.x}}", headers: { a: "{{secret.A}}" } }, "a secret goes only to a host that the workflow names"],
  [{ method: "{{input.x}}" }, '"method" must be written out'],
  [{ method: "PSOT" }, 'did you mean "POST"?'],
  [{ method: "GET", json: {} }, "a GET request has no body"],
  [{ json: {}, body: "a" }, "and not both"],
  [{ body: '{"a": "{{input.x}}"}' }, "would change this JSON"],
  [{ json: '{"a": "{{input.x}}"}' }, "would change this JSON"],
  [{ headers: "{{input.x}}" }, '"headers" must be a mapping'],
  [{ headers: { "a b": "c" } }, "cannot be the name of a header"],
  [{ saveTo: "{{secret.A}}" }, "cannot hold a secret"],
])("%j is refused at load", (args, problem) => {
  const steps = [request({ url: "https://example.com/", ...args })];
  expect(problemsOf({ inputs: ["x"], steps })).toEqual([expect.stringContaining(problem)]);
});

test("a secret is refused anywhere else", () => {
  const observe = { label: "{{secret.A}}" };
  const steps = [
    request({ url: "https://example.com/" }, { observe }),
    call("tell", "send_message", { text: "{{secret.A}}" }),
    { id: "think", kind: "agent", prompt: "Use {{secret.A}}" },
  ];
  expect(problemsOf({ steps })).toEqual(
    Array(3).fill(expect.stringContaining("only http_request can refer to a secret")),
  );
});

test("a secret is blanked in the spelling that the request gave it", async () => {
  const { url } = await serve((asked) => ({ status: 400, body: `${asked.url} ${asked.body}` }));
  const key = "{{secret.ERP}}";
  const env = { ".env": `ERP='ab+c/d "e"!12=='` };
  for (const [args, said] of [
    [{ query: { key } }, "/?key=[redacted]"],
    [{ body: { key } }, "/ key=[redacted]"],
    [{ json: { key } }, '/ {"key":"[redacted]"}'],
  ]) {
    const app = await open({ url, ...args }, {}, env);
    expect(app.operations.withoutSecrets((await app.run("flow")).error)).toContain(`Bad Request: ${said}`);
  }
});

test("a POST to an address that has moved fails, and does not pass as the GET that would follow", async () => {
  const { url } = await serve((asked) =>
    asked.url === "/new/" ? "[]" : { status: 301, headers: { location: "/new/" } },
  );
  const app = await open({ url: `${url}/new`, json: { a: 1 } });
  expect((await app.run("flow")).error).toContain(`has moved to ${url}/new/`);
});

test("several addresses in one value are not run together", async () => {
  const { url, requests } = await serve();
  const app = await open({ url: "{{config.all}}" }, { config: { all: `${url}/a\n${url}/b` } });
  expect([(await app.run("flow")).error, requests]).toEqual([expect.stringContaining("has several lines"), []]);
});

test("a form is not sent under the name of JSON", () => {
  const args = { url: "https://example.com", headers: { "Content-Type": "application/json" }, body: { a: 1 } };
  expect(problemsOf({ steps: [request(args)] })).toEqual([expect.stringContaining("is sent as a form")]);
});

test.each([
  [302, "partial-failed"],
  [304, "done"],
])("an answer of %i that leads nowhere leaves the run %s", async (status, ending) => {
  const { url } = await serve(() => ({ status, body: "" }));
  expect((await (await open({ url })).run("flow")).status).toBe(ending);
});

test("a form that calls itself multipart is refused, as it would not be sent so", () => {
  const args = { url: "https://example.com", body: { a: "b" }, headers: { "Content-Type": "multipart/form-data" } };
  expect(problemsOf({ steps: [request(args)] })).toEqual([expect.stringContaining("not as multipart")]);
});
