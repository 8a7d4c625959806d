import type { AgentConfig, ModelConfig } from "../../config/sections.js";
import { keyProblem } from "../../system/http-header.js";

export type { ModelConfig };
export type Vendor = "anthropic" | "openai" | "google" | "ollama";
export type Provider = Vendor | "openai-compatible";

export interface ModelAddress {
  provider: Provider;
  model: string;
  baseUrl: string;
  apiKey?: string;
  /** Where the key is set, for an error to name. */
  keySource: string;
  /** The rest of the agent's entry in the config. */
  settings: ModelConfig;
  /** For its proxy variables. */
  env: Record<string, string>;
}

/** Assumed of a model when neither its server nor the config says. */
export const DEFAULT_CONTEXT_TOKENS = 32_000;
export const OLLAMA_PORT = "11434";

export const VENDORS: Record<Vendor, { url: string; urlVariable: string; keyVariable: string }> = {
  anthropic: { url: "https://api.anthropic.com", urlVariable: "ANTHROPIC_BASE_URL", keyVariable: "ANTHROPIC_API_KEY" },
  openai: { url: "https://api.openai.com", urlVariable: "OPENAI_BASE_URL", keyVariable: "OPENAI_API_KEY" },
  google: {
    url: "https://generativelanguage.googleapis.com",
    urlVariable: "GOOGLE_GEMINI_BASE_URL",
    keyVariable: "GEMINI_API_KEY",
  },
  ollama: { url: `http://127.0.0.1:${OLLAMA_PORT}`, urlVariable: "OLLAMA_HOST", keyVariable: "OLLAMA_API_KEY" },
};

/** What Claude Code's subagent files put in `model`. None is a name that an API knows. */
const TIERS = new Set(["inherit", "default", "haiku", "sonnet", "opus", "opusplan", "fable", "best"]);

export function isModelConfig(agent: AgentConfig): agent is AgentConfig & ModelConfig {
  return !("acp" in agent || "command" in agent);
}

function splitModel(name: string): { provider?: Provider; model: string } {
  const [, provider, model] = /^(anthropic|openai|google|ollama|openai-compatible)\/(.+)$/.exec(name) ?? [];
  return { provider: provider as Provider | undefined, model: model ?? name };
}

/** Where a built-in agent's requests go, or what to add so that they can. */
export function addressOf(
  name: string,
  settings: ModelConfig,
  env: Record<string, string>,
): ModelAddress | { problem: string } {
  const address = writtenAddress(name, settings, env);
  if ("problem" in address) return address;
  const problem = keyProblem(address.apiKey, address.keySource);
  return problem ? { problem } : address;
}

function writtenAddress(
  name: string,
  settings: ModelConfig,
  env: Record<string, string>,
): ModelAddress | { problem: string } {
  const { provider, model } = routeOf(settings);
  const ownSource = `agents.${name}.apiKey in cuegate.yaml`;
  const ownKey = settings.apiKey === "none" ? undefined : settings.apiKey;
  if (provider === "openai-compatible") {
    const baseUrl = settings.baseUrl?.replace(/\/+$/, "");
    if (baseUrl) return { provider, model, baseUrl, apiKey: ownKey, keySource: ownSource, settings, env };
    const fix = `Put anthropic/, openai/, google/ or ollama/ before it, or add its server under agents.${name} in cuegate.yaml, such as baseUrl: "http://127.0.0.1:8080/v1"`;
    return { problem: `The model "${settings.model}" of the agent "${name}" names no provider. ${fix}` };
  }

  const { url, urlVariable, keyVariable } = VENDORS[provider];
  const written = settings.baseUrl ?? env[urlVariable] ?? url;
  const root = provider === "ollama" ? withOllamaDefaults(written) : written;
  if (!/^https?:\/\//.test(root) || !URL.canParse(root))
    return { problem: `${urlVariable} must be an http:// or https:// address, for the agent "${name}".` };
  const address = { provider, model, baseUrl: apiRoot(provider, root), settings, env };
  if (provider === "ollama") {
    // The variable holds a key to Ollama's hosted models, which no other server should be shown.
    const hostedKey = new URL(root).hostname === "ollama.com" ? env[keyVariable] : undefined;
    return { ...address, apiKey: ownKey ?? hostedKey, keySource: !ownKey && hostedKey ? keyVariable : ownSource };
  }
  const apiKey = settings.apiKey || env[keyVariable];
  if (apiKey) return { ...address, apiKey, keySource: settings.apiKey ? ownSource : keyVariable };
  return {
    problem: `The agent "${name}" has no API key. Add this line to .env in the Cuegate home: ${keyVariable}=YOUR_KEY`,
  };
}

/** The model that a role's `model` means on this agent. `lacks` is set when it is another provider's. */
export function chooseModel(address: ModelAddress, wanted: string | undefined): { model: string; lacks?: string } {
  if (wanted === undefined) return { model: address.model };
  const [, alias] = Object.entries(address.settings.aliases ?? {}).find(([name]) => sameName(name, wanted)) ?? [];
  if (alias === undefined && TIERS.has(wanted.toLowerCase().replace(/\[1m\]$/, ""))) return { model: address.model };
  const name = alias ?? wanted;
  const { provider, model } = splitModel(name);
  if (provider === undefined || provider === address.provider) return { model };
  // To a gateway, the vendor is part of a model's name. An alias is written for this agent, so it is always meant so.
  const isForGateway = alias !== undefined || provider === "google" || provider === "ollama";
  if (address.provider === "openai-compatible" && isForGateway) return { model: name };
  return { model: address.model, lacks: wanted };
}

const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/**
 * Gateways have models called google/MODEL and ollama/MODEL, so with a `baseUrl` such a name goes whole to a compatible
 * server, unless the address is the vendor's kind. A compatible server that turns out to be Ollama is met as Ollama.
 */
function routeOf({ model: name, baseUrl }: ModelConfig): { provider: Provider; model: string } {
  const { provider = "openai-compatible", model } = splitModel(name);
  if (baseUrl === undefined || (provider !== "google" && provider !== "ollama")) return { provider, model };
  const { hostname, port, pathname } = new URL(baseUrl);
  const isGoogle = hostname === new URL(VENDORS.google.url).hostname;
  if (provider === "google" && isGoogle && pathname.includes("/openai"))
    return { provider: "openai-compatible", model };
  const isOwnApi =
    provider === "google"
      ? isGoogle || /\/v1(alpha|beta)\/?$/.test(pathname)
      : port === OLLAMA_PORT || hostname === "ollama.com";
  return isOwnApi ? { provider, model } : { provider: "openai-compatible", model: name };
}

/** Each vendor's own tools take an address without its version, and the AI SDK takes it with. Both are right here. */
function apiRoot(vendor: Vendor, written: string): string {
  const url = written.replace(/\/+$/, "");
  switch (vendor) {
    case "anthropic":
      return /\/v\d+$/.test(url) ? url : `${url}/v1`;
    case "google":
      return /\/v\d+\w*$/.test(url) ? url : `${url}/v1beta`;
    case "openai":
      return new URL(url).pathname === "/" ? `${url}/v1` : url;
    case "ollama":
      return ollamaRoot(url);
  }
}

export function ollamaRoot(url: string): string {
  return `${url.replace(/\/(v1|api)$/, "")}/api`;
}

/** OLLAMA_HOST is also what the server listens on, and is often just `0.0.0.0` or `:11434`. */
function withOllamaDefaults(host: string): string {
  const withPort = /:\d+(\/|$)/.test(host) ? host : `${host}:${OLLAMA_PORT}`;
  const url = host.includes("://") ? host : `http://${withPort}`;
  return url.replace(/\/\/(0\.0\.0\.0|\[::\])?(?=:\d|\/?$)/, "//127.0.0.1");
}
