import { createAnthropic } from "@ai-sdk/anthropic";
import type { JsonObject } from "../../../../src/definition/plan.js";
import type { ModelAddress } from "../../../../src/steps/agent/model-address.js";
import { type Correction, onRefusal, providerFetch } from "./provider-fetch.js";
import type { ProviderModel } from "./provider-port.js";

/** The API needs a limit. The package would ask Claude for its most, which gateways cut off, and others for 4,096. */
const OUTPUT_TOKENS = 32_000;
const LEAST_OUTPUT_TOKENS = 4096;

/** A model that cannot write as much as we ask for names its own limit, as a rule. */
const lowerOutputLimit: Correction = ({ message }, { body }) => {
  if (!/max_tokens/.test(message) || /context/i.test(message)) return undefined;
  const named = (message.match(/\b\d{4,6}\b/g) ?? []).map(Number).filter((size) => size < Number(body.max_tokens));
  const limit = named.length > 0 ? Math.max(...named) : LEAST_OUTPUT_TOKENS;
  return (request) => {
    request.body.max_tokens = Math.min(limit, Number(request.body.max_tokens));
  };
};

const withoutCacheMarks = onRefusal(/cache_control/, ({ body }) => {
  const lists = [body.system, ...(body.messages as JsonObject[]).map(({ content }) => content)];
  for (const block of lists.filter(Array.isArray).flat()) delete block.cache_control;
});

/** We add /v1 to an address, as Anthropic's own clients do, but a gateway's path may be whole without it. */
function withoutVersion(written: string): Correction {
  return ({ statusCode, message }) => {
    if (statusCode !== 404 || /model/i.test(message)) return undefined;
    return (request) => {
      request.url = `${written}/messages`;
    };
  };
}

export function openModel(address: ModelAddress): ProviderModel {
  const { model, baseUrl: baseURL, apiKey, settings } = address;
  const unversioned = baseURL.replace(/\/v1$/, "");
  const corrections = [
    withoutCacheMarks,
    ...(settings.maxOutputTokens ? [] : [lowerOutputLimit]),
    ...(new URL(unversioned).pathname === "/" ? [] : [withoutVersion(unversioned)]),
  ];
  const fetch = providerFetch(address, { corrections });
  const isClaude = model.includes("claude");
  return {
    model: createAnthropic({ baseURL, apiKey, headers: settings.headers, fetch })(model),
    maxOutputTokens: OUTPUT_TOKENS,
    contextTokens: isClaude ? 200_000 : 128_000,
    // A format is part of the prefix, so asking for one would lose the cache and unbind the thinking blocks.
    hasConstrainedOutput: false,
    prefixCache: "marked",
    readsPdf: isClaude,
  };
}
