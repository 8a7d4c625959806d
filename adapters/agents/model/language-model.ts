import { type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import { Agent, fetch as undiciFetch } from "undici";
import type { Price } from "../../../src/config/agent-settings.js";
import type { Usage } from "../../../src/core/state.js";
import type { Json } from "../../../src/definition/plan.js";
import { asText, dig } from "../../../src/definition/render.js";
import type { ModelAddress } from "../../../src/steps/agent/model-address.js";

// A slow model may say nothing for longer than fetch would wait. The step's own timeout is the limit.
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
const fetch = ((url: string, init: object) =>
  undiciFetch(url, { ...init, dispatcher })) as unknown as typeof globalThis.fetch;

// The AI SDK would print its warnings to the console, into `--json` output and the terminal chat.
(globalThis as { AI_SDK_LOG_WARNINGS?: unknown }).AI_SDK_LOG_WARNINGS ??= false;

export type Model = ReturnType<typeof wrapLanguageModel>;
export type CallOptions = Parameters<Model["doStream"]>[0];
type ModelUsage = Awaited<ReturnType<Model["doGenerate"]>>["usage"];

/** A model, and all that the agent's loop needs to know of its provider. */
export interface ModelProfile {
  model: Model;
  /** To spread into every call. The model itself sends the agent's `headers` and `options`. */
  callSettings: Pick<CallOptions, "maxOutputTokens" | "temperature" | "providerOptions">;
  contextTokens: number;
  price?: Price;
  /** Whether to ask for a report with a `responseFormat`. A server may still refuse it. */
  hasConstrainedOutput: boolean;
  /** `marked`: only up to a message that carries Anthropic's `cacheControl`. `automatic`: any prefix that is repeated. */
  prefixCache: "marked" | "automatic";
  /** Whether a message may hold a PDF as a file. */
  readsPdf: boolean;
}

const GAVE_UP = /error|abort|cancel|fail|insufficient|incomplete/i;

/**
 * Compatible servers have finish reasons of their own, or none. The AI SDK calls them all `other`, and would then run
 * no tool, and pass a reply that the server gave up on as a whole one.
 */
const knownEndings: LanguageModelMiddleware = {
  specificationVersion: "v3",
  async wrapGenerate({ doGenerate }) {
    const result = await doGenerate();
    const { unified, raw } = result.finishReason;
    // The Responses API has a status too, which the AI SDK reads only when a reason comes with it.
    const status = asText(dig(result.response?.body as Json, ["status"]));
    const hasGivenUp = unified === "other" ? GAVE_UP.test(raw ?? "") : unified === "stop" && GAVE_UP.test(status);
    if (unified !== "other" && !hasGivenUp) return result;
    return { ...result, finishReason: { raw, unified: hasGivenUp ? "error" : "stop" } };
  },
};

export async function modelProfile(address: ModelAddress, _signal: AbortSignal): Promise<ModelProfile> {
  const { provider, settings } = address;
  const isVendor = provider !== "openai-compatible" && provider !== "ollama";
  return {
    model: await languageModel(address),
    callSettings: {
      maxOutputTokens: settings.maxOutputTokens ?? (provider === "anthropic" ? 32_000 : undefined),
      temperature: settings.temperature,
      providerOptions: { openai: { store: false } },
    },
    contextTokens: settings.contextTokens ?? (isVendor ? 128_000 : 32_000),
    price: settings.price,
    hasConstrainedOutput: provider !== "anthropic",
    prefixCache: provider === "anthropic" ? "marked" : "automatic",
    readsPdf: isVendor,
  };
}

/** Anthropic alone charges for writing to its cache, at this multiple of the price of input. */
const CACHE_WRITE_FACTOR = 1.25;

/** One request's tokens and cost. A cost that the server states, as OpenRouter does, wins over the price. */
export function usageOf({ inputTokens, outputTokens, raw }: ModelUsage, price: Price | undefined): Usage {
  const tokens = { inputTokens: inputTokens.total ?? 0, outputTokens: outputTokens.total ?? 0 };
  if (typeof raw?.cost === "number") return { ...tokens, usd: raw.cost };
  if (!price) return tokens;
  const { cacheRead = 0, cacheWrite = 0 } = inputTokens;
  const fresh = tokens.inputTokens - cacheRead - cacheWrite + cacheWrite * CACHE_WRITE_FACTOR;
  const input = fresh * price.input + cacheRead * (price.cachedInput ?? price.input);
  return { ...tokens, usd: (input + tokens.outputTokens * price.output) / 1_000_000 };
}

export async function languageModel(address: ModelAddress): Promise<Model> {
  return wrapLanguageModel({ model: await providerModel(address), middleware: knownEndings });
}

/** Loads only the provider that is used. */
async function providerModel(address: ModelAddress): Promise<Model> {
  const { provider, model, baseUrl: baseURL, apiKey } = address;
  const settings = { baseURL, apiKey, fetch, headers: address.settings.headers };
  switch (provider) {
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(settings)(model);
    case "openai": {
      const openai = (await import("@ai-sdk/openai")).createOpenAI(settings);
      return address.settings.baseUrl ? openai.chat(model) : openai.responses(model);
    }
    case "google":
      return (await import("@ai-sdk/google")).createGoogleGenerativeAI(settings)(model);
    case "ollama":
      return (await import("ollama-ai-provider-v2")).createOllama(settings)(model);
    case "openai-compatible": {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      return createOpenAICompatible({
        name: "google",
        includeUsage: true,
        supportsStructuredOutputs: true,
        ...settings,
      })(model);
    }
  }
}
