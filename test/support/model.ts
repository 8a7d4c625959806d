import { LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";

/**
 * A model API on loopback (OpenAI chat and Responses, Anthropic, Gemini), stopped when the test ends.
 *
 * `answer` is a text, or a function of `{ system, prompt, messages, tools, toolResults, model }` that gives a text, a
 * `toolCall(...)` or any aimock response. `prompt` is the last user message, and `toolResults` are those since it.
 * The line that tells the date is taken out of the texts, and given as `now`.
 * Put `model.agent` under `agents` in a config, or spread `model.files` into a home's files to make it the default.
 */
export async function startModel(answer = "Done.") {
  const model = await serveModel(answer);
  onTestFinished(() => model.stop());
  return model;
}

/** The same, for a caller that stops it. */
export async function serveModel(answer) {
  const mock = new LLMock({ port: 0, host: "127.0.0.1" });
  const requests = [];
  mock.on({ predicate: () => true }, async (body) => {
    const request = describe(body);
    requests.push(request);
    const reply = typeof answer === "function" ? await answer(request) : answer;
    return typeof reply === "string" ? { content: reply } : reply;
  });
  const url = await mock.start();
  const agent = { model: "mock", baseUrl: `${url}/v1`, apiKey: "none" };
  return {
    url,
    agent,
    files: { "cuegate.yaml": { agents: { default: agent } } },
    requests,
    mock,
    stop: () => mock.stop(),
  };
}

export function toolCall(name, input = {}, content = undefined) {
  return { toolCalls: [{ name, arguments: JSON.stringify(input) }], ...(content && { content }) };
}

/** Makes a reply report its tokens, in each API's words. */
export function withUsage(reply, input, output, cost = undefined) {
  const usage = { prompt_tokens: input, input_tokens: input, promptTokenCount: input, cost };
  Object.assign(usage, { completion_tokens: output, output_tokens: output, candidatesTokenCount: output });
  return { ...(typeof reply === "string" ? { content: reply } : reply), usage };
}

const NOW = /\s*\[Now: [^\]]*\]\s*/;

function describe({ messages, tools = [], model }) {
  const wholeText = ({ content }) =>
    Array.isArray(content) ? content.map(({ text }) => text ?? "").join("") : (content ?? "");
  const textOf = (message) => wholeText(message).replace(NOW, "");
  const textsOf = (role, list) => list.filter((message) => message.role === role).map(textOf);
  const asked = messages.findLastIndex(({ role }) => role === "user");
  return {
    model,
    now: NOW.exec(messages.map(wholeText).join("\n"))?.[0].trim(),
    system: textsOf("system", messages).join("\n"),
    prompt: textsOf("user", messages).at(-1) ?? "",
    messages: messages.map((message) => ({ ...message, text: textOf(message) })),
    tools: tools.map((tool) => tool.function?.name),
    toolResults: textsOf("tool", messages.slice(asked)),
  };
}
