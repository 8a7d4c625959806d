import { LRUCache } from "lru-cache";
import type { Price } from "../../../src/config/sections.js";
import type { Usage } from "../../../src/core/state.js";
import { proxySettingsOf } from "../../../src/network/proxies.js";
import { DEFAULT_CONTEXT_TOKENS, type ModelAddress, type Provider } from "../../../src/steps/agent/model-address.js";
import { costOf } from "../../../src/steps/agent/prices.js";
import { unlessAborted } from "../unless-aborted.js";
import type { CallOptions, Model, ModelProfile, ProviderModel } from "./providers/provider-port.js";

export type { CallOptions, Model, ModelProfile };

type ModelUsage = Awaited<ReturnType<Model["doGenerate"]>>["usage"];

const PROVIDERS: Record<
  Provider,
  () => Promise<{ openModel(address: ModelAddress): ProviderModel | Promise<ProviderModel> }>
> = {
  anthropic: () => import("./providers/anthropic.js"),
  openai: () => import("./providers/openai.js"),
  google: () => import("./providers/google.js"),
  ollama: () => import("./providers/ollama.js"),
  "openai-compatible": () => import("./providers/compatible.js"),
};

/** Steps share what was learned of a server, but not for long: it may be restarted with another model or context. */
const profiles = new LRUCache<string, Promise<ModelProfile>>({ max: 100, ttl: 5 * 60_000 });

export function modelProfile(address: ModelAddress, signal: AbortSignal): Promise<ModelProfile> {
  const key = JSON.stringify({ ...address, env: proxySettingsOf(address.env) });
  const known = profiles.get(key);
  if (known) return unlessAborted(known, signal);
  const profile = PROVIDERS[address.provider]().then(async ({ openModel }) => {
    const opened = await openModel(address);
    if (opened.isProvisional) profiles.delete(key);
    return withSettings(opened, address);
  });
  profiles.set(key, profile);
  profile.catch(() => profiles.delete(key));
  return unlessAborted(profile, signal);
}

function withSettings(opened: ProviderModel, { settings }: ModelAddress): ModelProfile {
  const { model, contextLimit } = opened;
  const context = settings.contextTokens ?? contextLimit ?? opened.contextTokens ?? DEFAULT_CONTEXT_TOKENS;
  return {
    model,
    callSettings: {
      maxOutputTokens: settings.maxOutputTokens ?? opened.maxOutputTokens,
      temperature: settings.temperature,
      providerOptions: opened.providerOptions,
    },
    contextTokens: Math.min(context, contextLimit ?? Infinity),
    price: settings.price,
    hasConstrainedOutput: opened.hasConstrainedOutput ?? true,
    prefixCache: opened.prefixCache ?? "automatic",
    readsPdf: opened.readsPdf ?? false,
  };
}

/** One request's tokens and cost. A cost that the server states, as OpenRouter does, wins over the price. */
export function usageOf({ inputTokens, outputTokens, raw }: ModelUsage, price: Price | undefined): Usage {
  const tokens = { inputTokens: inputTokens.total ?? 0, outputTokens: outputTokens.total ?? 0 };
  if (typeof raw?.cost === "number") return { ...tokens, usd: raw.cost };
  // A reply without a count did not cost nothing.
  return price && inputTokens.total !== undefined ? { ...tokens, usd: costOf(tokens, price, inputTokens) } : tokens;
}
