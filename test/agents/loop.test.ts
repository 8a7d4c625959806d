import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { modelAgent } from "../../adapters/agents/model/model-agent.js";
import { startModel, toolCall, withUsage } from "../support/model.js";
import { appWith, runSteps } from "./harness.js";

const refusal = (message) => ({ error: { message, type: "invalid_request_error" }, status: 400 });
const using = (agent, more) => ({ config: { agents: { default: agent }, ...more } });
const read = (run, name) => readFileSync(join(run.workspace, name), "utf8");
const sse = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
const delta = (fields, finish_reason = null) => ({ choices: [{ index: 0, delta: fields, finish_reason }] });
const call = (name, text, id = "0", index = 0) => ({
  index,
  id,
  type: "function",
  function: { name, arguments: text },
});

/** A server that sees each request's body as it was sent. `answer` gives the events of its stream, or ends the response. */
async function serve(answer) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    if (request.method === "GET") return response.writeHead(404).end();
    bodies.push(JSON.parse(Buffer.concat(await request.toArray())));
    response.setHeader("content-type", "text/event-stream");
    const events = answer(bodies.at(-1), response);
    if (Array.isArray(events)) response.end(sse(events));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  return { bodies, agent: { model: "mock", baseUrl, apiKey: "none" } };
}

function refuse(response, message) {
  response.writeHead(400, { "content-type": "application/json" });
  response.end(JSON.stringify({ type: "error", error: { type: "invalid_request_error", message } }));
}

describe("a model whose thinking is bound to its conversation", () => {
  const unmarked = (value) => JSON.stringify(value, (key, part) => (key === "cache_control" ? undefined : part));

  /** It thinks before each reply, and refuses a thinking block that comes back after anything else than it followed. */
  async function serveClaude(answer) {
    const prefixes = [];
    const prefixOf = ({ system, tools }, messages) => unmarked([system, tools, messages]);
    const { bodies, agent } = await serve((body, response) => {
      for (const [index, { content }] of body.messages.entries()) {
        const signature = content.find(({ type }) => type === "thinking")?.signature;
        if (signature && prefixes[signature] !== prefixOf(body, body.messages.slice(0, index)))
          return refuse(response, "The block is bound to a different conversation");
        if (content.length === 0 || content.some(({ text }) => text?.trim() === "")) return refuse(response, "empty");
      }
      const reply = answer(JSON.stringify(body.messages.at(-1)), body);
      if (reply.refuse) return refuse(response, reply.refuse);
      const signature = String(prefixes.push(prefixOf(body, body.messages)) - 1);
      const block = (index, content_block, ...deltas) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
      const { name, input = {} } = reply;
      return [
        { type: "message_start", message: { id: "m", usage: { input_tokens: 9 } } },
        ...block(
          0,
          { type: "thinking", thinking: "" },
          { type: "thinking_delta", thinking: "MUSING" },
          { type: "signature_delta", signature },
        ),
        ...(name
          ? block(
              1,
              { type: "tool_use", id: `t${signature}`, name, input: {} },
              { type: "input_json_delta", partial_json: JSON.stringify(input) },
            )
          : block(1, { type: "text", text: "" }, { type: "text_delta", text: reply })),
        { type: "message_delta", delta: { stop_reason: name ? "tool_use" : "end_turn" }, usage: { output_tokens: 3 } },
        { type: "message_stop" },
      ];
    });
    return { bodies, agent: { ...agent, model: "anthropic/claude-opus-5-5" } };
  }

  test("goes through every stage, a blank reply and a repair on one cached prefix", async () => {
    const submit = (input) => ({ name: "submit_result", input });
    const replies = ["Ready.", { name: "list_files" }, " ", "The work.", submit({ tags: 1 }), submit({ tags: ["a"] })];
    const { bodies, agent } = await serveClaude(() => replies.shift());
    const roles = { r: { identity: "I am R.", prepare: "Get ready.", report: "Tell." } };
    const { step } = await runSteps(
      { role: "r", prompt: "Go.", outputs: { tags: "list" } },
      { ...using(agent), fields: { roles } },
    );
    expect(step).toMatchObject({ error: null, result: "The work.", outputs: { tags: ["a"] } });
    expect(JSON.stringify(bodies.at(-1)).match(/"signature"/g)).toHaveLength(5);
    expect(bodies[0].tools.at(-1).input_schema.properties.tags.items).toBeDefined();
    for (const body of bodies) {
      expect(body.stream).toBe(true);
      expect(body.messages.at(-1).content.at(-1).cache_control).toEqual({ type: "ephemeral" });
      expect(JSON.stringify(body).match(/cache_control/g).length).toBeLessThanOrEqual(4);
    }
  });

  test("goes on from a summary when its context fills, and runs no tool twice", async () => {
    const { bodies, agent } = await serveClaude((last, { messages, tools }) => {
      if (!tools) return last.includes("FIRST") && last.includes("SECOND") ? "I wrote two files." : "I did nothing.";
      if (last.includes("I wrote two files.")) return "Both are written.";
      if (messages.length > 3) return { refuse: "prompt is too long: 300 tokens > 200 maximum" };
      return { name: "write_file", input: { path: messages.length === 1 ? "FIRST" : "SECOND", content: "a" } };
    });
    const { step } = await runSteps({ prompt: "THE TASK" }, using(agent));
    expect(step).toMatchObject({
      error: null,
      result: "Both are written.",
      notes: [expect.stringContaining("summary")],
    });
    expect(bodies).toHaveLength(5);
    expect(JSON.stringify(bodies.at(-1).messages)).toContain("THE TASK");
    expect(JSON.stringify(bodies.slice(-2))).not.toContain("MUSING");
  });
});

describe("reports", () => {
  const outputs = { ripe: "bool" };
  const say = (content) => [delta({ content }, "stop")];

  test.each([[undefined], [[]]])("with the tools %j, the report has a constrained turn of its own", async (tools) => {
    const { bodies, agent } = await serve((body) => say(body.response_format ? '{"ripe":true}' : "They are."));
    const { step } = await runSteps({ prompt: "Ripe?", outputs, tools }, using(agent));
    expect(step).toMatchObject({ result: "They are.", outputs: { ripe: true } });
    expect(bodies[1].tools).toEqual(bodies[0].tools);
    expect(bodies[1].response_format.json_schema).toMatchObject({
      strict: true,
      schema: { additionalProperties: false },
    });
  });

  test("a server that has neither tools nor schemas still gives typed outputs, and the step says so", async () => {
    const { agent } = await serve((body, response) => {
      if (body.tools) return refuse(response, "registry/smol does not support tools");
      if (body.response_format) return refuse(response, "This type is unavailable now");
      return say(body.messages.length > 1 ? 'Sure: {"ripe": "True"}' : "They are.");
    });
    const { step } = await runSteps({ prompt: "Ripe?", outputs }, using(agent));
    expect(step).toMatchObject({ outputs: { ripe: true }, notes: [expect.stringContaining("cannot call tools")] });
    const needy = await runSteps({ prompt: "Ripe?", tools: ["read"] }, using(agent));
    expect(needy.step.error).toContain("does not support tools");
  });

  test("a model that reports at once and hides its words is still asked for them", async () => {
    const model = await startModel(({ toolResults }) =>
      toolResults.length > 0 ? "They are ripe." : toolCall("submit_result", { ripe: "true" }),
    );
    const { step } = await runSteps({ prompt: "Ripe?", outputs }, using(model.agent));
    expect(step).toMatchObject({ result: "They are ripe.", outputs: { ripe: true } });
  });

  test("one that runs on to the output limit is dropped, and asked for again", async () => {
    const replies = [say("They are."), [delta({ content: '{"ripe": RUNAWAY' }, "length")], say('{"ripe":true}')];
    const { bodies, agent } = await serve(() => replies.shift());
    const { step } = await runSteps({ prompt: "Ripe?", outputs }, using(agent));
    expect(step).toMatchObject({ result: "They are.", outputs: { ripe: true } });
    expect(JSON.stringify(bodies)).not.toContain("RUNAWAY");
  });

  test("a repair runs no tool but the report's", async () => {
    const replies = ["Work.", "No idea.", toolCall("write_file", { path: "a", content: "a" }), '{"ripe":false}'];
    const model = await startModel(() => replies.shift());
    const { step, run } = await runSteps({ prompt: "Ripe?", outputs }, using(model.agent));
    expect(step.outputs).toEqual({ ripe: false });
    expect(() => read(run, "a")).toThrow("ENOENT");
  });
});

describe("calls", () => {
  const written = '<tool_call>\n{"name": "write_file", "arguments": {"path": "a.txt", "content": "41"}}\n</tool_call>';

  test("one written as text is run, and is no part of the work", async () => {
    const model = await startModel(({ prompt }) =>
      prompt.includes("Wrote a.txt") ? "Counted." : `Let me see.\n${written}`,
    );
    const { step, run } = await runSteps({ prompt: "Count.", out: "out.md" }, using(model.agent));
    expect([step.result, read(run, "out.md"), read(run, "a.txt")]).toEqual(["Counted.", "Counted.", "41"]);
  });

  test("one that is quoted from the prompt is not run", async () => {
    const model = await startModel(`It says:\n${written}`);
    const { step, run } = await runSteps({ prompt: `Repeat this:\n${written}` }, using(model.agent));
    expect(step.result).toBe(`It says:\n${written}`);
    expect(() => read(run, "a.txt")).toThrow("ENOENT");
  });

  test("one written as text by a model that has no tools fails the step", async () => {
    const model = await startModel(written);
    const { step } = await runSteps({ prompt: "Count.", tools: [] }, using(model.agent));
    expect(step).toMatchObject({ status: "failed", error: expect.stringContaining("tool call as text") });
  });

  test("odd names, ids and arguments are mended or explained, and go back in a form that servers take", async () => {
    const calls = [
      call("functions.List_Files<|channel|>commentary", ""),
      call("write_file", JSON.stringify('{"path":"a","content":7}')),
      call("write_file", '{"path": "b", "cont'),
      call('no such" />', "{}"),
    ];
    const { bodies, agent } = await serve(() => {
      const next = calls.shift();
      return [next ? delta({ tool_calls: [next] }, "stop") : delta({ content: "Done." }, "stop")];
    });
    const { run } = await runSteps({ prompt: "Go." }, using(agent));
    const { messages } = bodies.at(-1);
    const sent = messages.flatMap(({ tool_calls = [] }) => tool_calls);
    expect(read(run, "a")).toBe("7");
    expect(new Set(sent.map(({ id }) => id)).size).toBe(4);
    expect(sent.map(({ function: one }) => [one.name, JSON.parse(one.arguments)])).toEqual([
      ["list_files", {}],
      ["write_file", { path: "a", content: "7" }],
      ["write_file", {}],
      ["no", {}],
    ]);
    expect(JSON.stringify(messages)).toMatch(/not a valid JSON object.*no tool called/);
  });

  test("two that are glued together are both run, one made twice is run once, and a long circle is pointed out", async () => {
    const append = JSON.stringify({ path: "a", old: "x", new: "x}{" });
    const rounds = [
      [call("write_file", '{"path":"a","content":"x"}{"path":"b","content":"}{"}')],
      [call("edit_file", append, "1", 0), call("edit_file", append, "2", 1)],
      ...Array(3).fill([call("list_files", "{}")]),
    ];
    const { agent } = await serve(({ messages }) => [
      delta(rounds.length > 0 ? { tool_calls: rounds.shift() } : { content: messages.at(-1).content }, "stop"),
    ]);
    const { step, run } = await runSteps({ prompt: "Go." }, using(agent));
    expect([read(run, "a"), read(run, "b")]).toEqual(["x}{", "}{"]);
    expect(step.result).toContain("try something else");
  });

  test("one that is cut off at the output limit is not run, and the model is told", async () => {
    const { agent } = await serve(({ messages }) => [
      messages.length === 1
        ? delta({ tool_calls: [call("write_file", '{"path":"a","content":"Half"}')] }, "length")
        : delta({ content: messages.at(-1).content }, "stop"),
    ]);
    const { step, run } = await runSteps({ prompt: "Go." }, using(agent));
    expect(step.result).toContain("smaller pieces");
    expect(() => read(run, "a")).toThrow("ENOENT");
  });
});

test("a reply whose connection drops is asked for again, and its half-made call is not run", async () => {
  const { bodies, agent } = await serve((_body, response) => {
    if (bodies.length > 1) return [delta({ content: "Whole." }, "stop")];
    const half = delta({ content: "Half", tool_calls: [call("write_file", '{"path":"a","content":"a"}')] });
    response.write(sse([half]), () => response.destroy());
  });
  const { step, run } = await runSteps({ prompt: "Go." }, using(agent));
  expect(step).toMatchObject({ error: null, result: "Whole.", attempt: 1 });
  expect(() => read(run, "a")).toThrow("ENOENT");
});

test("an endless reply is stopped, and its connection closed", async () => {
  const responses = [];
  const piece = sse([delta({ reasoning_content: "again ".repeat(10_000) })]);
  const { agent } = await serve((_body, response) => {
    const write = () => response.write(piece, (error) => error || write());
    responses.push(response);
    write();
  });
  const { step } = await runSteps({ prompt: "Go." }, using(agent));
  expect(step.error).toMatch(/limit of 4 MiB.*maxOutputTokens/);
  await expect.poll(() => responses[0].closed).toBe(true);
});

test("text, calls and results are given out as they happen, and reasoning is not", async () => {
  const model = await startModel(({ toolResults }) =>
    withUsage(
      toolResults.length === 0
        ? toolCall("list_files", {}, "Let me look.")
        : { reasoning: "MUSING", content: `<think>MUSING</think>\n${"There are none. ".repeat(9)}` },
      5,
      1,
    ),
  );
  const events = [];
  const open = (briefing) =>
    modelAgent("a", model.agent, { config: () => app.config }).open({ ...briefing, emit: (one) => events.push(one) });
  const app = await appWith({ prompt: "Go." }, { agents: { default: { open } } });
  const { usage } = await app.run("w");
  const texts = events.filter(({ type }) => type === "text").map(({ text }) => text);
  expect(texts.join("")).toBe(`Let me look.\n\n${"There are none. ".repeat(9)}`);
  expect(texts.length).toBeGreaterThan(3);
  expect(events.filter(({ type }) => type !== "text")).toMatchObject([
    { type: "tool-call", name: "list_files", input: {} },
    { type: "tool-result", name: "list_files", isError: false },
  ]);
  expect(usage).toMatchObject({ inputTokens: 10, outputTokens: 2 });
});

test("the model is told the time in the configured zone, outside its system prompt", async () => {
  const model = await startModel();
  await runSteps({ prompt: "Go." }, using(model.agent, { timezone: "Asia/Kolkata" }));
  const [{ now, messages }] = model.requests;
  const [, local] = /^\[Now: \w+day, (.+), Asia\/Kolkata \(GMT\+05:30\)\]$/.exec(now);
  expect(Math.abs(Date.parse(`${local}+05:30`) - Date.now())).toBeLessThan(120_000);
  expect(messages.map(({ role }) => role)).toEqual(["user"]);
});

describe("a value too large for the context", () => {
  const text = "周报 and more. ".repeat(3000).trim();
  const fields = {
    inputs: [
      { name: "long", default: text },
      { name: "short", default: "SHORT" },
    ],
  };
  const prompt = "Sum up {{input.long}} for {{input.short}}.";

  test.each([
    ["that is stated", { contextTokens: 4000 }],
    ["that only the server knows", {}],
  ])("%s goes as a file, or fails a step with no tools", async (_name, settings) => {
    const model = await startModel(({ prompt }) =>
      prompt.length > 9000 && !settings.contextTokens ? refusal("maximum context length is 4000 tokens") : prompt,
    );
    const { steps, run } = await runSteps([{ prompt }, { prompt, tools: [], retries: 2 }], {
      ...using({ ...model.agent, ...settings }),
      fields,
    });
    const [, file] = /^Sum up \[.*the file (\S+) .*\] for SHORT\.$/.exec(steps[0].result);
    expect(read(run, file)).toBe(text);
    expect(steps[0].notes).toEqual([expect.stringContaining(file)]);
    expect(steps[1]).toMatchObject({ status: "failed", attempt: 1, error: expect.stringMatching(/4000.*Shorten/) });
  });
});
