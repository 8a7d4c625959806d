// The vendors' own APIs. Each refuses what its documentation, or its users' reports, say it does.
import { isStrict, KEY, lacksItems, refuseIf, schemasIn, sse, withAgent } from "./server.js";

const unmarked = (value) => JSON.stringify(value, (key, part) => (key === "cache_control" ? undefined : part));

/** A thinking block's signature is all that came before it, so that a change to any of that shows. */
function claude() {
  let prefix = "";
  const prefixOf = ({ system, tools }, messages) => Buffer.from(unmarked([system, tools, messages])).toString("base64");
  return {
    root: "/v1",
    model: "claude-sonnet-5-5",
    path: /^\/v1\/messages$/,
    models: { data: [{ id: "claude-sonnet-5-5" }] },
    options: (url, key, settings) =>
      withAgent(
        { model: "anthropic/claude-sonnet-5-5", ...settings },
        { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key },
      ),
    checkKey(headers) {
      refuseIf(headers["x-api-key"] !== KEY, "invalid x-api-key", 401);
      refuseIf(!headers["anthropic-version"], "anthropic-version: header is required");
    },
    error: ({ message }) => ({ type: "error", error: { type: "invalid_request_error", message } }),
    read({ body }) {
      const { messages, tools = [] } = body;
      refuseIf(body.model !== this.model, `model: ${body.model}`, 404);
      refuseIf(!(body.max_tokens <= 128_000), "max_tokens: must be given, and at most 128000");
      refuseIf("temperature" in body, "`temperature` is deprecated for this model.");
      refuseIf(
        ["any", "tool"].includes(body.tool_choice?.type),
        "tool_choice: forced tool use is not supported for this model.",
      );
      refuseIf(
        JSON.stringify(body).split('"cache_control"').length > 5,
        "A maximum of 4 blocks with cache_control may be provided.",
      );
      refuseIf(messages.at(-1).role !== "user", "The conversation must end with a user message.");
      for (const [index, { content }] of messages.entries()) {
        refuseIf(
          content.length === 0 || content.some(({ text }) => text?.trim() === ""),
          "text content blocks must be non-empty",
        );
        const { signature } = content.find(({ type }) => type === "thinking") ?? {};
        refuseIf(
          signature && signature !== prefixOf(body, messages.slice(0, index)),
          "The block is bound to a different conversation",
        );
        for (const { id } of content.filter(({ type }) => type === "tool_use")) {
          refuseIf(!signature, "Expected `thinking` or `redacted_thinking`, but found `tool_use`.");
          refuseIf(
            !messages[index + 1]?.content.some(({ tool_use_id }) => tool_use_id === id),
            "`tool_use` without `tool_result`",
          );
        }
      }
      prefix = prefixOf(body, messages);
      const texts = (message) => message.content.map(({ text }) => text ?? "").join("");
      return {
        prompt: texts(messages.findLast((message) => message.role === "user" && texts(message))),
        result: messages.at(-1).content.find(({ type }) => type === "tool_result")?.content,
        tools: tools.map(({ name }) => name),
      };
    },
    write({ id, reasoning, text, call, input }) {
      const block = (index, content_block, ...deltas) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
      const usage = {
        input_tokens: 20,
        cache_read_input_tokens: 60,
        cache_creation_input_tokens: 20,
        output_tokens: 10,
      };
      return sse([
        { type: "message_start", message: { id: "m", role: "assistant", content: [], usage } },
        ...block(
          0,
          { type: "thinking", thinking: "" },
          { type: "thinking_delta", thinking: reasoning },
          { type: "signature_delta", signature: prefix },
        ),
        ...(call
          ? block(
              1,
              { type: "tool_use", id, name: call, input: {} },
              { type: "input_json_delta", partial_json: JSON.stringify(input) },
            )
          : block(1, { type: "text", text: "" }, { type: "text_delta", text })),
        { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
        { type: "message_stop" },
      ]);
    },
  };
}

export const anthropic = claude();

export const openAi = {
  root: "/v1",
  model: "gpt-5.4",
  path: /^\/v1\/responses$/,
  models: { data: [{ id: "gpt-5.4" }] },
  options: (url, key, settings) =>
    withAgent({ model: "openai/gpt-5.4", ...settings }, { OPENAI_BASE_URL: url, OPENAI_API_KEY: key }),
  checkKey: ({ authorization = "" }) =>
    refuseIf(
      authorization !== `Bearer ${KEY}`,
      `Incorrect API key provided: ${authorization.slice(7, 15)}********${authorization.slice(-4)}.`,
      401,
    ),
  error: ({ message }) => ({ error: { message, type: "invalid_request_error" } }),
  read({ body }) {
    const { input, tools = [], text: { format } = {} } = body;
    refuseIf(body.model !== this.model, `The requested model '${body.model}' does not exist.`);
    refuseIf(body.max_output_tokens < 16, "Invalid 'max_output_tokens': integer below minimum value.");
    refuseIf(
      tools.some(({ parameters }) => lacksItems(parameters)),
      "Invalid schema for function: array schema missing items.",
    );
    refuseIf(
      tools.some(({ strict, parameters }) => strict && !isStrict(parameters)),
      "Invalid schema for function.",
    );
    refuseIf(format?.strict && !isStrict(format.schema), "Invalid schema for response_format.");
    const isUnstored = ({ type, encrypted_content }) =>
      type === "item_reference" || (type === "reasoning" && !encrypted_content);
    refuseIf(
      body.store === false && input.some(isUnstored),
      "Items are not persisted when `store` is set to false.",
      404,
    );
    for (const [index, { type, call_id }] of input.entries()) {
      if (type !== "function_call") continue;
      refuseIf(
        input[index - 1].type !== "reasoning",
        "Item of type 'function_call' was provided without its required 'reasoning' item.",
      );
      refuseIf(
        !input.some((item) => item.type === "function_call_output" && item.call_id === call_id),
        "No tool output found for function call.",
      );
    }
    return {
      prompt: input
        .findLast(({ role }) => role === "user")
        .content.map(({ text }) => text)
        .join(""),
      result: input.at(-1).output,
      tools: tools.map(({ name }) => name),
      isConstrained: format?.type === "json_schema",
    };
  },
  write({ id, text, call, input }) {
    const item = (output_index, made, ...deltas) => [
      { type: "response.output_item.added", output_index, item: made },
      ...deltas,
      { type: "response.output_item.done", output_index, item: { ...made, status: "completed" } },
    ];
    return sse([
      { type: "response.created", response: { id: "resp", created_at: 1, model: this.model } },
      ...item(0, { type: "reasoning", id: `rs_${id}`, encrypted_content: "sealed" }),
      ...(call
        ? item(1, { type: "function_call", id: `fc_${id}`, call_id: id, name: call, arguments: JSON.stringify(input) })
        : item(
            1,
            { type: "message", id: `msg_${id}` },
            { type: "response.output_text.delta", item_id: `msg_${id}`, output_index: 1, delta: text },
          )),
      {
        type: "response.completed",
        response: { status: "completed", usage: { input_tokens: 100, output_tokens: 10 } },
      },
    ]);
  },
};

export const gemini = {
  root: "/v1beta",
  model: "gemini-3-flash",
  path: /^\/v1beta\/models\/[^:]+:streamGenerateContent\?alt=sse$/,
  models: {
    models: [
      { name: "models/gemini-3-flash", supportedGenerationMethods: ["generateContent"] },
      { name: "models/gemini-embedding-001", supportedGenerationMethods: ["embedContent"] },
    ],
  },
  options: (url, key, settings) =>
    withAgent({ model: "google/gemini-3-flash", ...settings }, { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: key }),
  checkKey: (headers) => refuseIf(headers["x-goog-api-key"] !== KEY, "API key not valid. Please pass a valid API key."),
  error: ({ message, status }) => ({ error: { code: status, message, status: "INVALID_ARGUMENT" } }),
  read({ path, body: { contents, tools = [], generationConfig } }) {
    const [, model] = /(models\/[^:]+)/.exec(path);
    refuseIf(model !== `models/${this.model}`, `${model} is not found for API version v1beta.`, 404);
    const functions = tools.flatMap(({ functionDeclarations }) => functionDeclarations);
    for (const schema of [...functions.map(({ parameters }) => parameters), generationConfig?.responseSchema]) {
      refuseIf(lacksItems(schema), "items: missing field.");
      const isForeign = (part) => "additionalProperties" in part || "$schema" in part || Array.isArray(part.type);
      refuseIf(schemasIn(schema).some(isForeign), "Invalid JSON payload received. Unknown name: Cannot find field.");
    }
    for (const [index, { parts }] of contents.entries()) {
      refuseIf(parts.length === 0, "contents.parts must not be empty.");
      const calls = parts.filter(({ functionCall }) => functionCall);
      if (calls.length === 0) continue;
      refuseIf(
        calls[0].thoughtSignature !== "c2lnbmVk",
        "Function call is missing a thought_signature in functionCall parts.",
      );
      const results = contents[index + 1].parts.filter(({ functionResponse }) => functionResponse);
      refuseIf(
        results.length !== calls.length,
        "The number of function response parts must equal that of function call parts.",
      );
    }
    const texts = ({ parts }) => parts.map(({ text }) => text ?? "").join("");
    return {
      prompt: texts(contents.findLast((content) => content.role === "user" && texts(content))),
      result: contents.at(-1).parts[0].functionResponse?.response.content,
      tools: functions.map(({ name }) => name),
      isConstrained: generationConfig?.responseMimeType === "application/json",
    };
  },
  write({ reasoning, text, call, input }) {
    const chunk = (part, more) => ({ candidates: [{ content: { role: "model", parts: [part] }, ...more }] });
    const part = call ? { functionCall: { name: call, args: input }, thoughtSignature: "c2lnbmVk" } : { text };
    const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 6, thoughtsTokenCount: 4 };
    return sse([
      chunk({ text: reasoning, thought: true }),
      { ...chunk(part, { finishReason: "STOP" }), usageMetadata },
    ]);
  },
};
