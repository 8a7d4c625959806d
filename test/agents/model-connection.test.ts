import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { listModels } from "../../adapters/agents/model/providers/server-models.js";
import { addressOf } from "../../src/steps/agent/model-address.js";
import { serve } from "../network/proxy-server.js";
import { until } from "../support/chat-driver.js";
import { appWith, cancel, runSteps, startRun } from "./harness.js";

const KEY = "sk-test-0123456789";
const EVENTS = { "content-type": "text/event-stream" };
const chunk = (content, finish_reason = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content }, finish_reason }] })}\n\n`;

/** Gives the options for an agent whose posts are answered by `answer`. */
async function modelAt(answer, agent = {}) {
  const port = await serve((request, response) =>
    request
      .resume()
      .on("end", () => (request.method === "GET" ? response.writeHead(404).end() : answer(response, request))),
  );
  return { config: { agents: { default: { model: "mock", baseUrl: `http://127.0.0.1:${port}/v1`, ...agent } } } };
}

test.each([
  ["gzip", gzipSync],
  ["br", brotliCompressSync],
])("a reply that comes as %s, though none was asked for, is read", async (encoding, compress) => {
  const options = await modelAt((response) =>
    response.writeHead(200, { ...EVENTS, "content-encoding": encoding }).end(compress(chunk("Hello", "stop"))),
  );
  expect((await runSteps({ prompt: "Go." }, options)).step).toMatchObject({ result: "Hello", error: null });
});

test.each(["anthropic", "google"])("a key for %s does not follow a redirect to another origin", async (vendor) => {
  const seen = [];
  const other = await serve((request, response) => {
    seen.push(`${request.method} ${Object.values(request.headers).join().includes("0123456789")}`);
    response.writeHead(401).end();
  });
  const port = await serve((_, response) => response.writeHead(307, { location: `http://127.0.0.1:${other}/` }).end());
  const baseUrl = `http://127.0.0.1:${port}/${vendor === "google" ? "v1beta" : "v1"}`;
  const agent = { model: `${vendor}/mock`, baseUrl, apiKey: KEY, headers: { "x-gateway": "gw-0123456789" } };
  await runSteps({ prompt: "Go." }, { config: { agents: { default: agent } } });
  await expect(listModels(addressOf("default", agent, {}))).rejects.toThrow();
  expect(new Set(seen)).toEqual(new Set(["POST false", "GET false"]));
});

test("a key that ends in a line break, as one from a file does, is sent without it", async () => {
  const options = await modelAt(
    (response, { headers }) => response.writeHead(200, EVENTS).end(chunk(`${headers.authorization.length}`, "stop")),
    { model: "openai/mock" },
  );
  const { step } = await runSteps({ prompt: "Go." }, { ...options, env: { OPENAI_API_KEY: `${KEY}\n` } });
  expect(step.result).toBe(`${`Bearer ${KEY}`.length}`);
});

test.each([`${KEY}\u200b`, `sk-\n${KEY}`])("the key %j is refused at once, by its setting", async (apiKey) => {
  const app = await appWith({ prompt: "Go." }, await modelAt(() => {}, { apiKey }));
  await expect(startRun(app)).rejects.toThrow(/agents\.default\.apiKey.*one line of ASCII/);
});

test.each(["identity", "gzip"])("a cancel in the middle of a stream in %s closes the connection", async (encoding) => {
  const posts = [];
  const options = await modelAt((response) => {
    const start = encoding === "gzip" ? gzipSync(chunk("Hel")).subarray(0, 20) : chunk("Hel");
    response.writeHead(200, { ...EVENTS, "content-encoding": encoding }).write(start, () => posts.push(response));
  });
  const app = await appWith({ prompt: "Go." }, options);
  const id = await startRun(app);
  await until(() => posts[0], "a request");
  await cancel(app, id);
  expect((await app.engine.follow(id)).status).toBe("cancelled");
  await expect.poll(() => posts.map(({ closed }) => closed)).toEqual([true]);
});
