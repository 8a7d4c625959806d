// A model this small writes poor prose, so nothing here depends on what it says: only on the protocol, the schema of its
// outputs, and the run's end.
import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { workflow } from "../support/app.js";
import { cuegate, cuegateJson } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { startTelegramServer } from "../support/telegram-server.js";
import { record, speak, startLlamaCpp, startOllama, startWhisper, whisperCommand } from "./local-servers.js";

const LEASE = readFileSync(new URL("../documents/fixtures/lease.pdf", import.meta.url));
const SLOW = { timeout: 200_000 };
const CALL = {
  type: "object",
  properties: { name: { const: "echo" }, arguments: { const: { text: "ping" } } },
  required: ["name", "arguments"],
};

const REVIEW = `
name: review
inputs:
  - { name: doc, type: file, required: true }
  - { name: wish, required: true, description: What should be done with it }
steps:
  - id: draft
    kind: agent
    prompt: "Say in one short sentence what {{input.doc}} is about. The reader says: {{input.wish}}"
    outputs: { kind: { type: str, enum: [lease, invoice, letter] }, urgent: bool }
    out: "notes/{{run.id}}.md"
    retries: 4
  - { id: check, kind: gate, title: "File this note?", summaryFrom: "notes/{{run.id}}.md", reviseTo: draft }
  - { id: file, kind: capability, call: ingest_to_collection, with: { collection: notes, path: "notes/{{run.id}}.md" } }
`;

// The model does not always stop by itself, so the server is told to end a reply with its first sentence. One
// that runs on all the same meets the output limit, and the step is tried again.
const SERVERS = {
  Ollama: {
    start: startOllama,
    path: "/api/chat",
    schemaOf: (body) => body.format,
    agent: (baseUrl) => ({ model: "ollama/smol", baseUrl, options: { options: { stop: [".", "<|im_end|>"] } } }),
    caller: (baseUrl) => ({ model: "ollama/smol-tools", baseUrl, options: { format: CALL } }),
    transcribe: whisperCommand,
  },
  "llama.cpp": {
    start: startLlamaCpp,
    path: "/v1/chat/completions",
    schemaOf: (body) => body.response_format?.json_schema.schema,
    agent: (url) => ({ model: "smol", baseUrl: `${url}/v1`, options: { stop: ["."] } }),
    caller: (url) => ({ model: "smol", baseUrl: `${url}/v1`, options: { tool_choice: "required" } }),
    transcribe: startWhisper,
  },
};

const agentFindings = async (home) =>
  (await cuegateJson(home, ["doctor"])).filter(({ message }) => message.startsWith("Agent"));
const homeWith = (agent, files) => makeHome({ "cuegate.yaml": { agents: { default: agent } }, ...files });

describe.each(Object.entries(SERVERS))("on %s", (_name, server) => {
  test("a PDF and a voice note from Telegram become a note that is revised, approved and filed", async () => {
    const { url, chats } = await record(await server.start());
    const telegram = await startTelegramServer();
    onTestFinished(telegram.close);
    const dana = telegram.person("Dana");
    const home = makeHome({
      "cuegate.yaml": {
        ...telegram.config([dana]),
        http: false,
        agents: { default: { ...server.agent(url), temperature: 0.3, maxOutputTokens: 80 } },
        transcribe: await server.transcribe(),
      },
      "workflows/review.yaml": REVIEW,
    });
    const bot = cuegate(home, ["start"]);
    const messages = () => telegram.messages(dana.address);
    const seen = async (wanted) => {
      const hasFailed = ({ text }) => /· (failed|ended with failures)/.test(text);
      const isOver = () => messages().some((message) => wanted(message) || hasFailed(message));
      await vi.waitUntil(isOver, SLOW).catch(() => {});
      const found = messages().findLast(wanted);
      expect(
        found,
        `${messages()
          .map(({ text }) => text)
          .join("\n---\n")}\n${bot.output()}`,
      ).toBeDefined();
      return found;
    };
    const isOpenGate = ({ buttons }) => buttons.some(({ label }) => label.includes("Approve"));
    await telegram.ready();

    await telegram.say(dana, dana.address, "/review", [{ name: "lease.pdf", bytes: LEASE }]);
    const question = await seen(({ text }) => text.includes("What should be done"));
    const { file_name: _, ...voice } = telegram.media({
      bytes: await speak("Please keep it short and simple."),
    }).document;
    const asked = { message_id: Number(question.id), from: telegram.me, text: question.text };
    telegram.post(dana, dana.address, {
      voice: { ...voice, mime_type: "audio/ogg", duration: 3 },
      reply_to_message: asked,
    });

    const first = await seen(isOpenGate);
    await telegram.press(dana, first, "Revise");
    await seen(({ text }) => text.includes("What should change"));
    await telegram.answer(dana, dana.address, "Name the rent");
    const second = await seen((message) => isOpenGate(message) && message.id !== first.id);
    await telegram.press(dana, second, "Approve");
    await seen(({ text }) => /review-0001.*done|done.*review-0001/i.test(text));

    const { status, steps, usage } = await cuegateJson(home, ["show", "review-0001"]);
    expect(status).toBe("done");
    const [draft, , filed] = steps;
    expect(draft.outputs).toEqual({
      kind: expect.stringMatching(/^(lease|invoice|letter)$/),
      urgent: expect.any(Boolean),
    });
    expect(usage.inputTokens).toBeGreaterThan(usage.outputTokens);
    expect(usage.outputTokens).toBeGreaterThan(0);
    expect(filed.outputs.count).toBe(1);

    const answered = chats.filter(({ status }) => status === 200);
    const prompts = answered.map(({ body }) => JSON.stringify(body.messages));
    expect(prompts[0]).toContain("Rent is due in May");
    expect(prompts[0]).toMatch(/keep it|simple/i);
    expect(prompts.at(-1)).toContain("Name the rent");
    expect(server.schemaOf(answered.at(-1).body)).toMatchObject({ required: ["kind", "urgent"] });
    for (const { path, body } of answered) expect([path, body.stream]).toEqual([server.path, true]);
    expect(answered.at(-1).answer.trim().split(/\n+/).length).toBeGreaterThan(5);
    expect(telegram.violations).toEqual([]);
  });

  test("a tool call that the server parsed is read, and its result is taken back", async () => {
    const { url, chats } = await record(await server.start({ withTools: true }));
    const findings = await agentFindings(homeWith({ ...server.caller(url), temperature: 0, maxOutputTokens: 100 }));
    expect(findings).toEqual([
      { level: "ok", message: expect.stringContaining("calls tools, with a context of 8192") },
    ]);
    expect(chats.at(-1)).toMatchObject({
      status: 200,
      body: { messages: expect.arrayContaining([expect.objectContaining({ role: "tool" })]) },
    });
  });

  test("doctor says that a model has no tool calls", async () => {
    const findings = await agentFindings(homeWith({ ...server.agent(await server.start()), maxOutputTokens: 16 }));
    expect(findings).toMatchObject([{ level: "warning", message: expect.stringContaining("cannot call tools") }]);
  });
});

describe("a prompt is never cut", () => {
  // Each digit is a token, so there are far more of them than the prompt's length suggests, and only the server knows.
  const digits = (count) =>
    workflow("long", [{ id: "a", kind: "agent", tools: [], prompt: `${"7".repeat(count)}\nSay hello.` }]);
  const run = async (agent, count) =>
    (await cuegateJson(homeWith({ ...agent, maxOutputTokens: 200 }, digits(count)), ["run", "long"])).steps[0];

  test("Ollama loads the model with all of its context in place of 4,096 tokens, at its compatible address too", async () => {
    const url = await startOllama();
    expect(
      await run({ model: "smol", baseUrl: `${url}/v1`, options: { format: { const: "hello" } } }, 1),
    ).toMatchObject({ status: "done" });
    expect((await (await fetch(`${url}/api/ps`)).json()).models).toMatchObject([{ context_length: 8192 }]);
  });

  test("Ollama refuses one that the model cannot hold", async () => {
    await startOllama();
    expect(await run({ model: "ollama/smol" }, 9000)).toMatchObject({
      status: "failed",
      error: expect.stringContaining("exceeds the context length"),
    });
  });

  test("so does llama.cpp, whose context is learned", async () => {
    const agent = { model: "smol", baseUrl: `${await startLlamaCpp({ context: 2048 })}/v1`, maxOutputTokens: 16 };
    expect(await run(agent, 2500)).toMatchObject({
      status: "failed",
      error: expect.stringContaining("exceeds the available context size"),
    });
    expect((await agentFindings(homeWith(agent))).at(-1).message).toContain("only 2048 tokens");
  });
});

test("a model that Ollama lacks is named with the command that fetches it, and with those that it has", async () => {
  await startOllama();
  expect(await agentFindings(homeWith({ model: "ollama/smoll" }))).toEqual([
    {
      level: "error",
      message: expect.stringMatching(/'smoll' not found.*ollama pull smoll.*The server has smol:latest/),
    },
  ]);
});
