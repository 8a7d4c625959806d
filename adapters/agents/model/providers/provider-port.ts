import type { LanguageModelV3 } from "@ai-sdk/provider";
import type { Price } from "../../../../src/config/sections.js";

export type Model = Pick<LanguageModelV3, "doGenerate" | "doStream">;
export type CallOptions = Parameters<Model["doStream"]>[0];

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

/** What a provider's module knows of a model, before the agent's settings are applied. */
export interface ProviderModel
  extends Partial<Omit<ModelProfile, "callSettings" | "price">>,
    Pick<CallOptions, "maxOutputTokens" | "providerOptions"> {
  model: Model;
  /** The context that the server says it has, where `contextTokens` is only our assumption. */
  contextLimit?: number;
  /** The server could not be asked about the model, so it should be asked again. */
  isProvisional?: boolean;
}
