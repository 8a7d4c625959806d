import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkAgent } from "../../adapters/agents/index.js";
import { startModel, toolCall, withUsage } from "../support/model.js";
import { appWith, cancel, PNG, runSteps, startRun } from "./harness.js";

const KEY = "sk-test-0123456789";
const failure = (status, message) => ({ error: { message, type: "error" }, status, retryAfter: 0 });
const failed = (cause) => ({ status: "failed", result: null, error: expect.stringMatching(cause) });
const configFor = (agent, more) => ({ config: { agents: { default: agent }, ...more } });

/** A server that answers as no mock of a model would. */
async function serve(handle) {
  const server = createServer((request, response) =>
    request
      .resume()
      .on("end", () => (request.method === "GET" ? response.writeHead(404).end() : handle(response, request))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return configFor({ model: "mock", baseUrl: `http://127.0.0.1:${server.address().port}/v1` });
}

const completion = (message, finish_reason) =>
  JSON.stringify({ choices: [{ index: 0, message: { role: "assistant", ...message }, finish_reason }] });

describe.each([
  [
    "OpenAI-compatible",
    "/v1/chat/completions",
    (url) => configFor({ model: "mock", baseUrl: `${url}/v1`, apiKey: KEY }),
  ],
  ["OpenAI chat", "/v1/chat/completions", (url) => configFor({ model: "openai/mock", baseUrl: url, apiKey: KEY })],
  [
    "OpenAI Responses",
    "/v1/responses",
    (url) => ({ env: { CUEGATE_MODEL: "openai/mock", OPENAI_BASE_URL: url, OPENAI_API_KEY: KEY } }),
  ],
  [
    "Anthropic",
    "/v1/messages",
    (url) => ({ env: { CUEGATE_MODEL: "anthropic/mock", ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY } }),
  ],
])("%s", (_name, path, optionsFor) => {
  test("a four-part role loads a skill, writes a file and reports, and its tokens are counted", async () => {
    const model = await startModel(({ prompt, toolResults: [result] }) => {
      const prepare = result ? "Ready." : toolCall("load_skill", { name: "style" });
      const work = result ? "The work." : toolCall("write_file", { path: "a/b.txt", content: "Hello" });
      const report = toolCall("submit_result", { count: 1 });
      return withUsage(prompt.includes("## Prepare") ? prepare : prompt.includes("## Task") ? work : report, 10, 1);
    });
    const files = {
      "personas/r.yaml": { identity: "I am R.", prepare: "Get ready.", report: "Tell.", skills: ["style"] },
      "skills/style/SKILL.md": "---\ndescription: House style\n---\nUse short words.",
    };
    const { run, step } = await runSteps(
      { role: "r", prompt: "Go.", outputs: { count: "int" } },
      { ...optionsFor(model.url), files },
    );
    expect(step).toMatchObject({
      result: "The work.",
      outputs: { count: 1 },
      usage: { inputTokens: 50, outputTokens: 5 },
    });
    expect(readFileSync(join(run.workspace, "a/b.txt"), "utf8")).toBe("Hello");
    expect(model.requests[0].prompt).toContain("style: House style");
    expect(model.requests.at(-1).system).toBe("I am R.");
    expect(
      model.requests
        .at(-1)
        .messages.filter(({ role }) => role === "tool")
        .map(({ text }) => text),
    ).toEqual(["Use short words.", "Wrote a/b.txt."]);
    expect(new Set(model.mock.getRequests().map((request) => request.path))).toEqual(new Set([path]));
  });

  test("each bad reply fails its step with the cause and the fix, and the key is in none", async () => {
    const cases = {
      empty: ["", /empty\. Try again/],
      truncated: [{ content: "Half a sen", finishReason: "length" }, /cut off/],
      // aimock cannot word a refusal for the Responses API, and marks the response as failed instead.
      refusal: [
        { content: "No.", finishReason: path === "/v1/messages" ? "refusal" : "content_filter" },
        path === "/v1/responses" ? /gave up/ : /refused.*Reword/,
      ],
      key: [
        failure(401, `Incorrect API key: ${KEY}`),
        /rejected the API key.*Check (\w+_API_KEY|agents\.default\.apiKey)/,
      ],
      model: [failure(404, "No such model"), /404: No such model\. Check the model "mock"/],
      overflow: [failure(400, "prompt is too long"), /too long\. Shorten/],
      quota: [failure(429, "Slow down"), /429: Slow down.*quota/],
    };
    const model = await startModel(({ messages }) => cases[messages[0].text][0]);
    const { run, attempts } = await runSteps(
      Object.keys(cases).map((prompt) => ({ prompt })),
      optionsFor(model.url),
    );
    expect(run.steps).toMatchObject(Object.values(cases).map(([, cause]) => failed(cause)));
    expect(JSON.stringify([run, attempts])).not.toContain(KEY);
  });
});

test("429 and 5xx are retried within the turn, and a wrong key is not retried at all", async () => {
  const statuses = [429, 500, 503, 200, 401];
  const options = await serve((response) => {
    response.writeHead(statuses.shift(), { "retry-after-ms": "1" }).end(completion({ content: "At last." }, "stop"));
  });
  const { steps } = await runSteps([{ prompt: "Go." }, { prompt: "{{steps.s0.result}}", retries: 3 }], options);
  expect(steps).toMatchObject([
    { result: "At last.", attempt: 1 },
    { ...failed(/API key/), attempt: 1 },
  ]);
});

test.each([
  ["a page that is no API", "<html>Welcome</html>", /is not a model's.*baseUrl/s],
  ["JSON that was cut short", '{"choices":[{"mess', /cut off/],
  ["no choice", '{"choices":[]}', /is not a model's.*baseUrl/s],
  [
    "a refusal in its own field",
    completion({ content: null, refusal: "I cannot." }, "stop"),
    /refused the task \("I cannot\."\)/,
  ],
  ["a reply that the server gave up on", completion({ content: "Half a" }, "abort"), /gave up part-way/],
])("%s is no result", async (_name, body, cause) => {
  const { step } = await runSteps({ prompt: "Go." }, await serve((response) => response.end(body)));
  expect(step).toMatchObject(failed(cause));
});

test("tools are run for a server that gives no finish reason", async () => {
  const call = { id: "1", type: "function", function: { name: "list_files", arguments: "{}" } };
  const replies = [completion({ tool_calls: [call] }, null), completion({ content: "Done." }, "eos")];
  const { step } = await runSteps({ prompt: "Go." }, await serve((response) => response.end(replies.shift())));
  expect(step.result).toBe("Done.");
});

test("a hang ends at the timeout or on cancel, and the request is dropped", async () => {
  const responses = [];
  const options = await serve((response) => responses.push(response));
  const app = await appWith([{ prompt: "Go." }, { prompt: "Go.", timeout: 0.2 }], options);
  const run = await startRun(app);
  await expect.poll(async () => (await app.engine.view(run)).steps[1]).toMatchObject(failed(/timed out/));
  await expect.poll(() => responses.filter(({ closed }) => !closed).length).toBe(1);
  await cancel(app, run);
  expect(await app.engine.follow(run)).toMatchObject({ status: "cancelled" });
  await expect.poll(() => responses.every(({ closed }) => closed)).toBe(true);
});

test("a tool loop ends at the limit of rounds, and at the budget", async () => {
  const model = await startModel(() => withUsage(toolCall("list_files"), 100, 0, 0.25));
  // At this address aimock answers as OpenRouter does, with a cost.
  const agent = { ...model.agent, baseUrl: `${model.url}/api/v1`, price: { input: 1, output: 1 } };
  const endless = await runSteps({ prompt: "Go." }, configFor(agent, { limits: { toolRounds: 3 } }));
  expect(endless.step).toMatchObject({ ...failed(/after 3 rounds.*toolRounds/), usage: { inputTokens: 400, usd: 1 } });
  const costly = await runSteps(
    { prompt: "Go.", retries: 2 },
    { ...configFor(agent), fields: { budget: { usd: 0.5 } } },
  );
  expect(costly.step).toMatchObject({ ...failed(/budget/), attempt: 1, usage: { usd: 0.5 } });
});

test("a role's model is used if the agent has it, and otherwise noted", async () => {
  const model = await startModel(({ model }) => (model === "unknown" ? failure(404, "No such model") : model));
  const { steps } = await runSteps(
    ["small", "unknown", "anthropic/large"].map((model) => ({ prompt: "Go.", model })),
    configFor(model.agent),
  );
  expect(steps.map(({ result, notes = [] }) => [result, notes.length])).toEqual([
    ["small", 0],
    ["mock", 1],
    ["mock", 1],
  ]);
});

test("an attached picture is sent, and left out for a model that takes none", async () => {
  const hasPicture = ({ messages }) => JSON.stringify(messages).includes(PNG.toString("base64"));
  const model = await startModel((request) =>
    hasPicture(request) ? failure(400, "Image input is not supported") : "Unseen.",
  );
  const fields = { inputs: [{ name: "photo", type: "file" }] };
  const app = await appWith({ prompt: "Describe {{input.photo}}" }, { ...configFor(model.agent), fields });
  const run = await app.engine.follow(await startRun(app, { attachments: [{ name: "cat.png", bytes: PNG }] }));
  expect(model.requests.map(hasPicture)).toEqual([true, false]);
  expect(run.steps[0]).toMatchObject({ result: "Unseen.", notes: [expect.stringContaining("pictures")] });
});

test.each([
  ["anthropic/mock", "ANTHROPIC_API_KEY=YOUR_KEY"],
  ["mock", "names no provider"],
])("%s with nothing else is refused before a run exists", async (model, fix) => {
  await expect((await appWith({ prompt: "Go." }, configFor({ model }))).run("w")).rejects.toThrow(fix);
});

test("doctor's check tells a working model from a wrong key and a server that is down", async () => {
  const model = await startModel(({ model }) => (model === "mock" ? "OK" : failure(401, "Bad key")));
  const { config } = await appWith({ prompt: "Go." });
  const dropping = await serve((response) => response.destroy());
  const agents = [model.agent, { ...model.agent, model: "other" }, dropping.config.agents.default];
  expect((await Promise.all(agents.map((agent) => checkAgent("a", agent, config)))).flat()).toEqual([
    expect.objectContaining({ level: "warning", message: expect.stringContaining("did not call a tool") }),
    { level: "error", message: expect.stringContaining("Check agents.a.apiKey") },
    { level: "error", message: expect.stringContaining("could not be reached") },
  ]);
});
