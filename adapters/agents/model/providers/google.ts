import { createGoogleGenerativeAI } from "@ai-sdk/google";
import type { ModelAddress } from "../../../../src/steps/agent/model-address.js";
import { providerFetch } from "./provider-fetch.js";
import type { ProviderModel } from "./provider-port.js";

export function openModel(address: ModelAddress): ProviderModel {
  const { model, baseUrl: baseURL, apiKey, settings } = address;
  const google = createGoogleGenerativeAI({
    baseURL,
    apiKey,
    headers: settings.headers,
    fetch: providerFetch(address),
  });
  return { model: google(model), contextTokens: 128_000, readsPdf: model.includes("gemini") };
}
