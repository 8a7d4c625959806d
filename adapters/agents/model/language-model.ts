import { type LanguageModel, type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import { Agent, fetch as undiciFetch } from "undici";
import type { Json } from "../../../src/definition/plan.js";
import { asText, dig } from "../../../src/definition/render.js";
import type { ModelAddress } from "../../../src/steps/agent/model-address.js";

// A slow model may say nothing for longer than fetch would wait. The step's own timeout is the limit.
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
const fetch = ((url: string, init: object) =>
  undiciFetch(url, { ...init, dispatcher })) as unknown as typeof globalThis.fetch;

// The AI SDK would print its warnings to the console, into `--json` output and the terminal chat.
(globalThis as { AI_SDK_LOG_WARNINGS?: unknown }).AI_SDK_LOG_WARNINGS ??= false;

type Model = Parameters<typeof wrapLanguageModel>[0]["model"];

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

export async function languageModel(address: ModelAddress): Promise<LanguageModel> {
  return wrapLanguageModel({ model: await providerModel(address), middleware: knownEndings });
}

/** Loads only the provider that is used. */
async function providerModel(address: ModelAddress): Promise<Model> {
  const { provider, model, baseUrl: baseURL, apiKey } = address;
  const settings = { baseURL, apiKey, fetch };
  switch (provider) {
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(settings)(model);
    case "openai": {
      const openai = (await import("@ai-sdk/openai")).createOpenAI(settings);
      return address.preferChat ? openai.chat(model) : openai.responses(model);
    }
    case "openai-compatible":
      return (await import("@ai-sdk/openai-compatible")).createOpenAICompatible({ name: "compatible", ...settings })(
        model,
      );
  }
}
