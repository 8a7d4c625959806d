import type { AgentConfig } from "../../config/config.js";

export type ModelConfig = Exclude<AgentConfig, { acp: string[] } | { command: string[] }>;
export type Provider = "anthropic" | "openai" | "openai-compatible";

export interface ModelAddress {
  provider: Provider;
  model: string;
  baseUrl: string;
  apiKey?: string;
  /** Where the key is set, for an error to name. */
  keySource: string;
  /** A server of the user's own may only imitate OpenAI, and imitators know Chat Completions but not Responses. */
  preferChat?: boolean;
}

const VENDORS = {
  anthropic: {
    url: "https://api.anthropic.com/v1",
    urlVariable: "ANTHROPIC_BASE_URL",
    keyVariable: "ANTHROPIC_API_KEY",
  },
  openai: { url: "https://api.openai.com/v1", urlVariable: "OPENAI_BASE_URL", keyVariable: "OPENAI_API_KEY" },
};

export function isModelConfig(agent: AgentConfig): agent is ModelConfig {
  return !("acp" in agent || "command" in agent);
}

export function splitModel(name: string): { provider?: Provider; model: string } {
  const [, provider, model] = /^(anthropic|openai|openai-compatible)\/(.+)$/.exec(name) ?? [];
  return { provider: provider as Provider | undefined, model: model ?? name };
}

/** Where a built-in agent's requests go, or what to add so that they can. */
export function addressOf(
  name: string,
  agent: ModelConfig,
  env: Record<string, string>,
): ModelAddress | { problem: string } {
  const { provider = "openai-compatible", model } = splitModel(agent.model);
  const ownKey = agent.apiKey === "none" ? undefined : agent.apiKey;
  const ownSource = `agents.${name}.apiKey in cuegate.yaml`;
  if (provider === "openai-compatible") {
    if (agent.baseUrl) return { provider, model, baseUrl: agent.baseUrl, apiKey: ownKey, keySource: ownSource };
    const fix = `Write it as anthropic/${model} or openai/${model}, or add this under agents.${name} in cuegate.yaml: baseUrl: "http://127.0.0.1:11434/v1"`;
    return { problem: `The model "${agent.model}" of the agent "${name}" names no provider. ${fix}` };
  }
  const { url, urlVariable, keyVariable } = VENDORS[provider];
  const apiKey = agent.apiKey || env[keyVariable];
  if (!apiKey)
    return {
      problem: `The agent "${name}" has no API key. Add this line to .env in the Cuegate home: ${keyVariable}=YOUR_KEY`,
    };
  // Anthropic's own tools take the address without its version, and the AI SDK takes it with.
  const baseUrl = (agent.baseUrl || env[urlVariable] || url).replace(/^(https?:\/\/[^/]+)\/?$/, "$1/v1");
  return {
    provider,
    model,
    baseUrl,
    apiKey,
    keySource: agent.apiKey ? ownSource : keyVariable,
    preferChat: Boolean(agent.baseUrl),
  };
}
