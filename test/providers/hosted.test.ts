import { describe, expect, test } from "vitest";
import { checkAgent, modelsOf } from "../../adapters/agents/index.js";
import { appWith, runSteps, startRun } from "../agents/harness.js";
import { openApp } from "../support/app.js";
import { cerebras, deepSeek, geminiCompatible, groq, openAiChat } from "./chat-providers.js";
import { serveProvider } from "./server.js";
import { anthropic, gemini, openAi } from "./vendor-providers.js";

const REPORT = { count: 2, tags: ["a", "b"] };
const WRONG_KEY = "sk-wrong-fedcba9876543210";

function worker({ prompt, result, tools, isConstrained }) {
  if (isConstrained) return { text: JSON.stringify(REPORT) };
  if (prompt.includes("## Report")) return { call: "submit_result", input: REPORT };
  if (result !== undefined) return { text: `I saw: ${result}` };
  return tools.includes("echo")
    ? { call: "echo", input: { text: "ping" } }
    : { call: "write_file", input: { path: "a.txt", content: "A" } };
}

// The last column is how many requests the provider is expected to refuse before its ways are known.
describe.each([
  ["Anthropic", anthropic, "invalid x-api-key", 0],
  ["OpenAI", openAi, "Incorrect API key provided", 0],
  ["OpenAI's Chat Completions", openAiChat, "Incorrect API key provided", 1],
  ["Gemini", gemini, "API key not valid", 0],
  ["Gemini's compatible API", geminiCompatible, "API key not valid", 0],
  ["Groq", groq, "Invalid API Key", 2],
  ["Cerebras", cerebras, "Wrong API Key", 2],
  ["DeepSeek", deepSeek, "Authentication Fails", 1],
])("%s", (_name, provider, keyWords, refusals) => {
  test("a step calls a tool and gives typed outputs, with the agent's headers and without its reasoning", async () => {
    const server = await serveProvider(provider, worker);
    const settings = { maxOutputTokens: 2000, temperature: 0.2, headers: { "X-Team": "core" } };
    const { step } = await runSteps(
      { prompt: "Go.", outputs: { count: "int", tags: "list" } },
      server.options(settings),
    );
    expect(step).toMatchObject({
      error: null,
      result: "I saw: Wrote a.txt.",
      outputs: REPORT,
      usage: { inputTokens: 300, outputTokens: 30 },
    });
    expect(server.refusals).toHaveLength(refusals);
    expect(server.requests.map(({ headers }) => headers["x-team"])).toEqual(server.requests.map(() => "core"));
    expect(JSON.stringify(server.posts().at(-1).body)).toMatch(/tokens":2000/i);
  });

  test("a session's second message calls a tool after the first one's answer", async () => {
    const server = await serveProvider(provider, worker);
    const { config, env } = server.options();
    const session = { name: "w", mode: "session", description: "You help." };
    const app = await openApp({ "cuegate.yaml": config, "workflows/w.yaml": session }, { env });
    for (const text of ["One.", "Two."]) {
      const run = await app.engine.follow(await startRun(app, { text, conversation: "test:1" }));
      expect(run.steps[0]).toMatchObject({ error: null, result: "I saw: Wrote a.txt." });
    }
    expect(JSON.stringify(server.posts().at(-1).body)).toContain("One.");
  });

  test("a wrong key is told in the provider's words, without any part of the key, and is not tried again", async () => {
    const server = await serveProvider(provider, worker);
    const { step } = await runSteps({ prompt: "Go.", retries: 2 }, server.options({}, WRONG_KEY));
    expect(step.error).toMatch(
      new RegExp(`rejected the API key.*${keyWords}.* Check (\\w+_API_KEY|agents.default.apiKey)`),
    );
    expect(step.error).not.toMatch(/sk-wrong|3210/);
    expect(server.posts()).toHaveLength(1);
  });

  test("doctor makes a tool call, init lists the models, and a wrong name gets the right ones", async () => {
    const server = await serveProvider(provider, worker);
    const { config } = await appWith({ prompt: "Go." }, server.options());
    const agent = config.agents.default;
    expect(await checkAgent("a", agent, config)).toEqual([
      { level: "ok", message: expect.stringContaining("calls tools") },
    ]);
    expect(JSON.stringify(server.posts().at(-1).body).split("ping").length).toBeGreaterThan(3);
    expect(await modelsOf(agent, config.env)).toEqual([provider.model]);
    const [{ level, message }] = await checkAgent("a", { ...agent, model: `${agent.model}x` }, config);
    expect(level).toBe("error");
    expect(message).toMatch(
      new RegExp(`answered 40[04]: .*${provider.model}x.*Check the model.*The server has ${provider.model}\\.$`),
    );
  });
});

test("a price counts cached input at its own rate", async () => {
  const server = await serveProvider(anthropic, () => ({ text: "Done." }));
  const { step } = await runSteps(
    { prompt: "Go." },
    server.options({ price: { input: 3, output: 15, cachedInput: 0.3 } }),
  );
  expect(step.usage.usd * 1e6).toBeCloseTo(20 * 3 + 20 * 3.75 + 60 * 0.3 + 10 * 15);
});

test("what a refusal taught is not asked again by the next step", async () => {
  const server = await serveProvider(groq, worker);
  const { steps } = await runSteps([{ prompt: "Go." }, { prompt: "{{steps.s0.result}}" }], server.options());
  expect(steps.map(({ status }) => status)).toEqual(["done", "done"]);
  expect(server.refusals).toHaveLength(1);
});
