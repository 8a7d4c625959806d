// Providers with OpenAI's Chat Completions API. Each refuses what its documentation, or its users' reports, say it does.
import { isStrict, KEY, lacksItems, refuseIf, sse, withAgent } from "./server.js";

const STANDARD_FIELDS =
  "model messages stream stream_options tools tool_choice response_format max_tokens max_completion_tokens temperature";
const assistants = ({ messages }) => messages.filter(({ role }) => role === "assistant");
const textOf = ({ content }) => (Array.isArray(content) ? content.map(({ text }) => text).join("") : content);
const unknownField = (body) => Object.keys(body).find((field) => !STANDARD_FIELDS.split(" ").includes(field));

function chatProvider({ root, model, name = model, wrongKey, reasoningField, check, signature, error, listed }) {
  return {
    root,
    model,
    path: new RegExp(`^${root}/chat/completions$`),
    models: { data: [{ id: model, ...listed }] },
    options: (url, apiKey, settings) => withAgent({ model: name, baseUrl: url + root, apiKey, ...settings }),
    checkKey: ({ authorization = "" }) =>
      refuseIf(authorization !== `Bearer ${KEY}`, ...wrongKey(authorization.slice(7))),
    error: error ?? (({ message }) => ({ error: { message, type: "invalid_request_error" } })),
    read({ body }) {
      refuseIf(
        body.model !== model,
        `The model \`${body.model}\` does not exist or you do not have access to it.`,
        404,
      );
      for (const [index, { tool_calls = [] }] of body.messages.entries()) {
        const isAnswered = tool_calls.every(({ id }, offset) => body.messages[index + 1 + offset]?.tool_call_id === id);
        refuseIf(!isAnswered, "An assistant message with 'tool_calls' must be followed by tool messages.");
      }
      refuseIf(body.tool_choice && !body.tools, "'tool_choice' is only allowed when 'tools' are specified.");
      refuseIf(
        body.tools?.some((tool) => lacksItems(tool.function.parameters)),
        "Invalid schema: array schema missing items.",
      );
      const format = body.response_format?.json_schema;
      refuseIf(format?.strict && !isStrict(format.schema), "Invalid schema for response_format.");
      check(body);
      const last = body.messages.at(-1);
      return {
        prompt: textOf(body.messages.findLast(({ role }) => role === "user")),
        result: last.role === "tool" ? last.content : undefined,
        tools: body.tools?.map((tool) => tool.function.name) ?? [],
        isConstrained: format !== undefined,
      };
    },
    write({ id, reasoning, text, call, input }) {
      const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
      const made = { id, type: "function", function: { name: call, arguments: JSON.stringify(input) } };
      // Gemini gives a call no index, and says `stop` after one.
      const calls = [
        signature ? { ...made, extra_content: { google: { thought_signature: signature } } } : { ...made, index: 0 },
      ];
      const events = [
        chunk({ role: "assistant", ...(reasoningField && { [reasoningField]: reasoning }) }),
        chunk(call ? { tool_calls: calls } : { content: text }),
        chunk({}, call && !signature ? "tool_calls" : "stop"),
        { choices: [], usage: { prompt_tokens: 100, completion_tokens: 10 } },
      ];
      return `${sse(events)}data: [DONE]\n\n`;
    },
  };
}

export const openAiChat = chatProvider({
  root: "/v1",
  model: "house-reasoner",
  name: "openai/house-reasoner",
  wrongKey: (key) => [`Incorrect API key provided: ${key.slice(0, 8)}********${key.slice(-4)}.`, 401],
  check(body) {
    refuseIf(unknownField(body), `Unknown parameter: '${unknownField(body)}'.`);
    refuseIf(
      body.max_tokens,
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    );
  },
});

export const geminiCompatible = chatProvider({
  root: "/v1beta/openai",
  model: "gemini-3-flash",
  signature: "c2lnbmVk",
  wrongKey: () => ["API key not valid. Please pass a valid API key.", 400],
  error: ({ message, status }) => [{ error: { code: status, message, status: "INVALID_ARGUMENT" } }],
  check(body) {
    refuseIf(
      unknownField(body),
      `Invalid JSON payload received. Unknown name "${unknownField(body)}": Cannot find field.`,
    );
    for (const { tool_calls: [first] = [] } of assistants(body)) {
      const isSigned = !first || first.extra_content?.google?.thought_signature === "c2lnbmVk";
      refuseIf(!isSigned, "Function call is missing a thought_signature in functionCall parts.");
    }
  },
});

export const groq = chatProvider({
  root: "/openai/v1",
  model: "openai/gpt-oss-120b",
  name: "openai-compatible/openai/gpt-oss-120b",
  listed: { context_window: 131_072 },
  reasoningField: "reasoning",
  wrongKey: () => ["Invalid API Key", 401],
  check(body) {
    refuseIf(unknownField(body), `property '${unknownField(body)}' is unsupported`);
    refuseIf(
      assistants(body).some((message) => "reasoning_content" in message),
      "'messages.1' : for 'role:assistant' the following must be satisfied[('messages.1' : property 'reasoning_content' is unsupported)]",
    );
    refuseIf(body.response_format && body.stream, "`response_format` does not support streaming");
    refuseIf(body.response_format && body.tools, "json mode cannot be combined with tool/function calling");
  },
});

export const cerebras = chatProvider({
  root: "/v1",
  model: "gpt-oss-120b",
  reasoningField: "reasoning",
  wrongKey: () => ["Wrong API Key", 401],
  error: ({ message }) => ({ message, type: "invalid_request_error", code: "wrong_api_format" }),
  check(body) {
    refuseIf(unknownField(body), `property '${unknownField(body)}' is unsupported`);
    refuseIf(
      assistants(body).some((message) => "reasoning_content" in message),
      "messages.2.assistant.reasoning_content: property 'messages.2.assistant.reasoning_content' is unsupported",
    );
    refuseIf(body.response_format && body.tools, '"tools" is incompatible with "response_format"');
  },
});

export const deepSeek = chatProvider({
  root: "",
  model: "deepseek-flash",
  reasoningField: "reasoning_content",
  wrongKey: (key) => [`Authentication Fails, Your api key: ****${key.slice(-4)} is invalid`, 401],
  check(body) {
    const isMissing = ({ reasoning_content, tool_calls }) =>
      tool_calls ? reasoning_content !== "Let me think." : !reasoning_content;
    refuseIf(
      body.tools && assistants(body).some(isMissing),
      "The reasoning_content in the thinking mode must be passed back to the API.",
    );
    refuseIf(body.response_format?.type === "json_schema", "This response_format type is unavailable now");
  },
});
