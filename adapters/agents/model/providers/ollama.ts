import { createOllama } from "ollama-ai-provider-v2";
import type { JsonObject } from "../../../../src/definition/plan.js";
import { asText, dig } from "../../../../src/definition/render.js";
import { DEFAULT_CONTEXT_TOKENS, type ModelAddress } from "../../../../src/steps/agent/model-address.js";
import { type Edit, messagesOf, providerFetch } from "./provider-fetch.js";
import type { CallOptions, ProviderModel } from "./provider-port.js";
import { askServer, firstSize, listAt } from "./server-models.js";
import { withOptions } from "./with-options.js";

export async function openModel(address: ModelAddress): Promise<ProviderModel> {
  const { model, baseUrl: baseURL, apiKey, settings } = address;
  // If the server is down or lacks the model, the first real request will say so.
  const shown = await askServer(address, `${baseURL}/show`, { model }).catch(() => undefined);
  const architecture = asText(dig(shown, ["model_info", "general.architecture"]));
  const trained = firstSize(dig(shown, ["model_info", `${architecture}.context_length`])) ?? Infinity;
  const inModelfile = Number(/^num_ctx\s+(\d+)/m.exec(asText(dig(shown, ["parameters"])))?.[1]);
  const wanted = firstSize(dig(settings.options, ["options", "num_ctx"]), settings.contextTokens, inModelfile);
  const contextTokens = Math.min(wanted ?? DEFAULT_CONTEXT_TOKENS, trained);
  const headers = { ...(apiKey && { authorization: `Bearer ${apiKey}` }), ...settings.headers };
  const fetch = providerFetch(address, { edits: [asOllamaReadsIt(contextTokens), nameToolResults] });
  return {
    model: withOptions(createOllama({ baseURL, headers, fetch })(model), picturesAsBase64),
    contextLimit: contextTokens,
    isProvisional: shown === undefined,
  };
}

/** The package puts the sampling settings where Ollama ignores them, and switches every model's thinking off. */
function asOllamaReadsIt(contextTokens: number): Edit {
  return (request) => {
    const { temperature, max_output_tokens, think: _, tool_choice: __, ...rest } = request.body;
    const options = { num_ctx: contextTokens, num_predict: max_output_tokens, temperature } as JsonObject;
    // Left to itself, Ollama makes room by dropping the oldest messages, and tells nobody.
    request.body = { ...rest, options, truncate: false, shift: false };
  };
}

/** Some models' templates match a result to its call by the tool's name. */
const nameToolResults: Edit = (request) => {
  const calls = messagesOf(request, "assistant").flatMap((message) => listAt(message, "tool_calls"));
  const names = new Map(calls.map((call) => [dig(call, ["id"]), asText(dig(call, ["function", "name"]))]));
  for (const result of messagesOf(request, "tool")) result.tool_name = names.get(result.tool_call_id) ?? "";
};

/** The package sends a picture's data in whatever form it is given. */
function picturesAsBase64(options: CallOptions): CallOptions {
  const prompt = options.prompt.map((message) => {
    if (message.role !== "user") return message;
    const content = message.content.map((part) =>
      part.type === "file" && part.data instanceof Uint8Array
        ? { ...part, data: Buffer.from(part.data).toString("base64") }
        : part,
    );
    return { ...message, content };
  });
  return { ...options, prompt };
}
