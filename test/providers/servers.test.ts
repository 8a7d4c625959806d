import { describe, expect, test } from "vitest";
import { checkAgent } from "../../adapters/agents/index.js";
import { appWith, PNG, runSteps, startRun } from "../agents/harness.js";
import { serve, serveProvider, sse, withAgent } from "./server.js";
import { anthropic, openAi } from "./vendor-providers.js";

const chunk = (content, finish_reason = null) => ({ choices: [{ index: 0, delta: { content }, finish_reason }] });
const DONE = sse([chunk("Done.", "stop")]);
const refuse = (response, status, body) =>
  response.writeHead(status, { "retry-after-ms": "1" }).end(JSON.stringify(body));
const ask = async (agent, step) => (await runSteps({ prompt: "Go.", ...step }, withAgent(agent))).step;

async function serveChat(answer, models = []) {
  const server = await serve((request, response) => (request.body ? answer(request, response) : { data: models }));
  return { ...server, agent: { model: "m", baseUrl: `${server.url}/v1` } };
}

describe("an error keeps its words", () => {
  const upstream = { error: { code: 400, message: "Provider returned error", metadata: { raw: "Quay is shut" } } };
  test.each([
    ["inside a 200", () => ({ error: { message: "Quay is shut" } })],
    ["as plain text in a 200", () => ({ error: "Quay is shut" })],
    ["in an array", (response) => refuse(response, 400, [{ error: { code: 400, message: "Quay is shut" } }])],
    ["as a detail", (response) => refuse(response, 422, { detail: "Quay is shut" })],
    ["behind a gateway's own", (response) => refuse(response, 400, upstream)],
    ["as a page", (response) => response.writeHead(403).end("<html><title>Quay is shut</title><body>...")],
    ["in the middle of a stream", () => sse([chunk("Half"), { ...upstream, ...chunk("", "error") }])],
  ])("%s", async (_name, answer) => {
    const { agent } = await serveChat((_, response) => answer(response));
    expect(await ask(agent)).toMatchObject({
      status: "failed",
      result: null,
      error: expect.stringMatching(/: Quay is shut\. \w/),
    });
  });
});

test("a stream that breaks off because the server is overloaded is asked for again", async () => {
  const replies = [sse([chunk("Half"), { error: { type: "overloaded_error", message: "Overloaded" } }]), DONE];
  const { agent } = await serveChat((_, response) => response.setHeader("retry-after-ms", "1") && replies.shift());
  expect(await ask(agent)).toMatchObject({ result: "Done." });
});

test.each([
  ["a stream with an end mark and no reason", `${sse([chunk("Done.")])}data: [DONE]\n\n`],
  ["a whole reply to a request for a stream", { choices: [{ message: { content: "Done." }, finish_reason: "stop" }] }],
])("%s is an answer, and is paid for once", async (_name, reply) => {
  const { agent, posts } = await serveChat(() => reply);
  expect([(await ask(agent)).result, posts().length]).toEqual(["Done.", 1]);
});

test.each(["text/event-stream", "application/json"])("an endless line of %s is cut off at the limit", async (type) => {
  const { agent } = await serveChat((_, response) => {
    const more = () => response.write("a".repeat(1 << 20));
    response.writeHead(200, { "content-type": type }).on("drain", more).write('data: {"a":"');
    more();
  });
  expect((await ask(agent)).error).toMatch(/past the limit of 8 MiB/);
});

test("options go into the request as they are, and null takes a field out", async () => {
  const { agent, posts } = await serveChat(() => DONE);
  await ask({
    ...agent,
    temperature: 0,
    options: { reasoning_effort: "low", provider: { order: ["a"] }, stream_options: null },
  });
  expect(posts()[0].body).toMatchObject({ temperature: 0, reasoning_effort: "low", provider: { order: ["a"] } });
  expect(posts()[0].body).not.toHaveProperty("stream_options");
});

test.each(["google/gemini-3-flash", "ollama/llama3"])("%s reaches a gateway by its whole name", async (model) => {
  const { agent, posts } = await serveChat(() => DONE, [{ id: model }]);
  expect(await ask({ ...agent, model })).toMatchObject({ result: "Done." });
  expect(posts()).toMatchObject([{ path: "/v1/chat/completions", body: { model } }]);
});

test("an alias names a model, and `inherit` or a tier without one is the agent's own", async () => {
  const { agent } = await serveChat(({ body }) => sse([chunk(body.model, "stop")]));
  const { steps } = await runSteps(
    ["haiku", "Opus", "sonnet", "inherit"].map((model) => ({ prompt: "Go.", model })),
    withAgent({ ...agent, aliases: { haiku: "small", opus: "anthropic/large" } }),
  );
  expect(steps.map(({ result }) => result)).toEqual(["small", "anthropic/large", "m", "m"]);
  expect(steps.flatMap(({ notes }) => notes ?? [])).toEqual([]);
});

describe("openai/ with a baseUrl", () => {
  test.each([
    [undefined, ["/v1/chat/completions", "/v1/responses", "/v1/responses"]],
    ["responses", ["/v1/responses", "/v1/responses"]],
  ])("with api %s reaches a model that only Responses has", async (api, paths) => {
    const onlyResponses = ({ message }) => ({
      error: { message: message.includes("chat") ? "This model is only supported in v1/responses." : message },
    });
    const server = await serveProvider({ ...openAi, error: onlyResponses }, () => ({ text: "Done." }));
    const { steps } = await runSteps(
      [{ prompt: "Go." }, { prompt: "{{steps.s0.result}}" }],
      server.options({ baseUrl: server.url, api }),
    );
    expect(steps.map(({ result }) => result)).toEqual(["Done.", "Done."]);
    expect(server.posts().map(({ path }) => path)).toEqual(paths);
  });
});

describe("another vendor's model behind Anthropic's API", () => {
  const messages = (path, check = () => undefined) =>
    serve((request, response) => {
      const message = request.path === path ? check(request.body) : "Not found";
      if (message) return refuse(response, request.path === path ? 400 : 404, { error: { message } });
      return anthropic.write({ reasoning: "Hm.", text: `Up to ${request.body.max_tokens}.` });
    });
  const at = (baseUrl, more) => ({ model: "anthropic/other", baseUrl, apiKey: "none", ...more });

  test.each([
    ["/anthropic", "/anthropic/v1/messages"],
    ["/anthropic/v1/", "/anthropic/v1/messages"],
    ["/gateway", "/gateway/messages"],
  ])("at %s is asked at %s for a long answer", async (written, path) => {
    expect(await ask(at((await messages(path)).url + written))).toMatchObject({ result: "Up to 32000." });
  });

  test("is asked for no more than it names, unless the limit is the operator's own", async () => {
    const { url } = await messages("/v1/messages", (body) => {
      if (JSON.stringify(body).includes("cache_control")) return "cache_control: Extra inputs are not permitted";
      return body.max_tokens > 8192 && "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]";
    });
    expect(await ask(at(url))).toMatchObject({ result: "Up to 8192." });
    expect((await ask(at(url, { maxOutputTokens: 9000 }))).error).toMatch(/valid range.*agents\.default/);
  });
});

// `npm run test:models` runs the real ones.
describe("Ollama", () => {
  const line = (message, more) =>
    `${JSON.stringify({ model: "qwen3", created_at: "", message: { role: "assistant", content: "", ...message }, done: false, ...more })}\n`;
  const end = line({ content: "Done." }) + line({}, { done: true, done_reason: "stop" });

  async function serveOllama({ trained = 131_072, parameters = "", replies = [end] } = {}) {
    const server = await serve(({ path }, response) => {
      if (path === "/api/chat") return response.setHeader("content-type", "application/x-ndjson").end(replies.shift());
      return (
        {
          "/v1/models": { data: [{ id: "qwen3:latest", owned_by: "library" }] },
          "/api/tags": { models: [{ name: "qwen3:latest" }] },
          "/api/show": { parameters, model_info: { "general.architecture": "qwen3", "qwen3.context_length": trained } },
        }[path] ?? refuse(response, 404, "404 page not found")
      );
    });
    return {
      ...server,
      chats: () => server.requests.filter(({ path }) => path.includes("chat")).map(({ body }) => body),
    };
  }

  test.each([
    [
      "OLLAMA_HOST",
      (url) => withAgent({ model: "ollama/qwen3" }, { OLLAMA_HOST: url.replace("http://127.0.0.1", "0.0.0.0") }),
    ],
    ["its own address", (baseUrl) => withAgent({ model: "ollama/qwen3", baseUrl })],
    ["its compatible address", (url) => withAgent({ model: "qwen3", baseUrl: `${url}/v1` })],
  ])("found by %s, is given the context that we assume, and told not to cut the prompt", async (_name, optionsFor) => {
    const { url, chats } = await serveOllama();
    expect((await runSteps({ prompt: "Go." }, optionsFor(url))).step).toMatchObject({ result: "Done." });
    expect(chats()).toMatchObject([{ model: "qwen3", truncate: false, shift: false, options: { num_ctx: 32_000 } }]);
    expect(chats()[0]).not.toHaveProperty("think");
  });

  test.each([
    ["all that a small model has", { trained: 8192 }, { contextTokens: 50_000 }, { num_ctx: 8192 }],
    ["the Modelfile's context", { parameters: "stop x\nnum_ctx     65536" }, {}, { num_ctx: 65_536 }],
    [
      "the agent's settings",
      {},
      { contextTokens: 50_000, maxOutputTokens: 99, temperature: 0, options: { options: { seed: 1 } } },
      { num_ctx: 50_000, num_predict: 99, temperature: 0, seed: 1 },
    ],
  ])("is given %s", async (_name, model, settings, options) => {
    const { url, chats } = await serveOllama(model);
    await ask({ model: "ollama/qwen3", baseUrl: url, ...settings });
    expect(chats()[0].options).toEqual(options);
  });

  test("is sent a picture, and a tool's result with the tool's name", async () => {
    const call = line(
      { tool_calls: [{ function: { name: "list_files", arguments: {} } }] },
      { done: true, done_reason: "stop" },
    );
    const { url, chats } = await serveOllama({ replies: [call, end] });
    const fields = { inputs: [{ name: "photo", type: "file" }] };
    const app = await appWith(
      { prompt: "See {{input.photo}}" },
      { ...withAgent({ model: "ollama/qwen3", baseUrl: url }), fields },
    );
    const run = await app.engine.follow(await startRun(app, { attachments: [{ name: "cat.png", bytes: PNG }] }));
    expect(run.steps[0]).toMatchObject({ result: "Done." });
    expect(chats()[1].messages.slice(-3)).toMatchObject([
      { images: [PNG.toString("base64")] },
      { role: "assistant" },
      { role: "tool", tool_name: "list_files" },
    ]);
  });

  test("a model that does not fit in memory names the setting that makes it smaller", async () => {
    const error = "model requires more system memory (9.1 GiB) than is available (6.0 GiB)";
    const { url } = await serve((_, response) => refuse(response, 500, { error }));
    const { step } = await runSteps({ prompt: "Go." }, withAgent({ model: "ollama/qwen3" }, { OLLAMA_HOST: url }));
    expect(step.error).toMatch(/9\.1 GiB.*Lower agents\.default\.contextTokens/);
  });

  test("half an answer and an error is a failure with Ollama's words", async () => {
    const { url } = await serveOllama({
      replies: [`${line({ content: "Half" })}{"error":"the runner has stopped"}\n`],
    });
    expect(await ask({ model: "ollama/qwen3", baseUrl: url })).toMatchObject({
      result: null,
      error: expect.stringContaining("the runner has stopped"),
    });
  });
});

test.each([
  ["llama.cpp", { id: "any.gguf", owned_by: "llamacpp", meta: { n_ctx: 9000 } }],
  ["vLLM", { id: "m", max_model_len: 9000 }],
  ["OpenRouter", { id: "m", context_length: 9000 }],
])("the context that %s lists is the one that is used, even when the config says more", async (_name, entry) => {
  const call = { id: "1", index: 0, function: { name: "echo", arguments: "{}" } };
  const { agent } = await serveChat(
    () => sse([{ choices: [{ delta: { tool_calls: [call] }, finish_reason: "tool_calls" }] }]),
    [entry],
  );
  const { config } = await appWith({ prompt: "Go." });
  expect(await checkAgent("a", { ...agent, contextTokens: 32_000 }, config)).toEqual([
    { level: "ok", message: expect.stringContaining("a context of 9000 tokens") },
  ]);
});
