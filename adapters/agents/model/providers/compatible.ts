import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { Json } from "../../../../src/definition/plan.js";
import { asText, dig } from "../../../../src/definition/render.js";
import { type ModelAddress, OLLAMA_PORT, ollamaRoot } from "../../../../src/steps/agent/model-address.js";
import { CHAT_CORRECTIONS } from "./chat-completions.js";
import { ProviderError } from "./provider-error.js";
import { providerFetch } from "./provider-fetch.js";
import type { Model, ProviderModel } from "./provider-port.js";
import { askServer, firstSize, listAt } from "./server-models.js";
import { withOptions } from "./with-options.js";

/** The package stores Gemini's thought signatures under the provider's name, and sends back only those under this one. */
const NAME = "google";
/** Where llama.cpp, vLLM, OpenRouter, Groq and Mistral list a model's context. */
const CONTEXT_FIELDS = [
  ["meta", "n_ctx"],
  ["max_model_len"],
  ["context_length"],
  ["context_window"],
  ["max_context_length"],
];

export async function openModel(address: ModelAddress): Promise<ProviderModel> {
  const { model, baseUrl: baseURL, apiKey, settings } = address;
  let isProvisional = false;
  // A server need not say anything of itself. If it is down or the key is wrong, the first real request will tell.
  const ask = (url: string): Promise<Json | undefined> =>
    askServer(address, url).catch((error) => {
      isProvisional ||= !(error instanceof ProviderError) || error.isRetryable;
      return undefined;
    });

  const listed = listAt(await ask(`${baseURL}/models`), "data");
  const isLlamaCpp = dig(listed[0], ["owned_by"]) === "llamacpp";
  if (!isLlamaCpp && mayBeOllama(address, listed)) {
    const baseUrl = ollamaRoot(baseURL);
    const hasTags = Array.isArray(dig(await ask(`${baseUrl}/tags`), ["models"]));
    // Its compatible API can neither be given a context size nor be told not to cut the prompt.
    if (hasTags || (isProvisional && new URL(baseURL).port === OLLAMA_PORT)) {
      const native = { ...address, provider: "ollama" as const, baseUrl, model: model.replace(/^ollama\//, "") };
      return (await import("./ollama.js")).openModel(native);
    }
  }

  // With one model loaded, llama.cpp answers to any name.
  const entry = listed.find((one) => dig(one, ["id"]) === model) ?? (isLlamaCpp ? listed[0] : undefined);
  const propsUrl = `${baseURL.replace(/\/v1$/, "")}/props?model=${encodeURIComponent(model)}`;
  const props = isLlamaCpp ? await ask(propsUrl) : undefined;
  const provider = createOpenAICompatible({
    name: NAME,
    baseURL,
    apiKey,
    headers: settings.headers,
    includeUsage: true,
    supportsStructuredOutputs: true,
    fetch: providerFetch(address, { corrections: CHAT_CORRECTIONS }),
  });
  const lacksTools = dig(props, ["chat_template_caps", "supports_tools"]) === false;
  return {
    model: lacksTools ? refusingTools(provider(model), baseURL) : provider(model),
    contextLimit: firstSize(
      dig(props, ["default_generation_settings", "n_ctx"]),
      ...CONTEXT_FIELDS.map((path) => dig(entry, path)),
    ),
    isProvisional,
  };
}

/** Every name that Ollama lists has a tag. A gateway that lists `ollama/MODEL` is itself the server. */
function mayBeOllama({ model, baseUrl }: ModelAddress, listed: Json[]): boolean {
  const names = listed.map((one) => asText(dig(one, ["id"])));
  if (model.startsWith("ollama/")) return !names.includes(model);
  if (names.length === 0) return new URL(baseUrl).port === OLLAMA_PORT;
  return names.every((name) => name.includes(":"));
}

/** Where a model's template has no place for tools, llama.cpp drops them without a word. Ollama refuses, as this does. */
function refusingTools(model: Model, url: string): Model {
  return withOptions(model, (options) => {
    if (!options.tools?.length) return options;
    const message = "the model's chat template does not support tools";
    throw new ProviderError({ message, url, requestBodyValues: undefined, statusCode: 400 });
  });
}
