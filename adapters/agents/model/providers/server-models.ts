import type { Json, JsonObject } from "../../../../src/definition/plan.js";
import { asText, dig } from "../../../../src/definition/render.js";
import { networkFetch } from "../../../../src/network/fetch.js";
import type { ModelAddress } from "../../../../src/steps/agent/model-address.js";
import { parseJson, providerError } from "./provider-error.js";
import { readText } from "./read-reply.js";

const PATIENCE_MS = 10_000;

/** Asks a server about itself or a model. Rejects with a `ProviderError` when it refuses. */
export async function askServer(address: ModelAddress, url: string, question?: JsonObject): Promise<Json | undefined> {
  const response = await networkFetch(address.env)(url, {
    headers: {
      ...keyHeaders(address),
      ...(question && { "content-type": "application/json" }),
      ...address.settings.headers,
    },
    signal: AbortSignal.timeout(PATIENCE_MS),
    ...(question && { method: "POST", body: JSON.stringify(question) }),
  });
  const text = await readText(response);
  if (!response.ok) throw providerError(url, response, text);
  return parseJson(text);
}

/** The names of the models that a server has, as an agent's `model` takes them after the provider. */
export async function listModels(address: ModelAddress): Promise<string[]> {
  const list = async (path: string, field: string): Promise<Json[]> =>
    listAt(await askServer(address, `${address.baseUrl}/${path}`), field);
  const names = (models: Json[], field: string): string[] => models.map((model) => asText(dig(model, [field])));
  switch (address.provider) {
    case "ollama":
      return names(await list("tags", "models"), "name");
    case "google": {
      const models = await list("models?pageSize=1000", "models");
      const chatting = models.filter((model) =>
        listAt(model, "supportedGenerationMethods").includes("generateContent"),
      );
      return names(chatting, "name").map((name) => name.replace(/^models\//, ""));
    }
    default:
      return names(await list(address.provider === "anthropic" ? "models?limit=1000" : "models", "data"), "id");
  }
}

export function listAt(json: Json | undefined, field: string): Json[] {
  const list = dig(json, [field]);
  return Array.isArray(list) ? list : [];
}

/** The first of some values that is a size. */
export function firstSize(...values: (Json | undefined)[]): number | undefined {
  return values.find((value): value is number => typeof value === "number" && value > 0);
}

function keyHeaders({ provider, apiKey }: ModelAddress): Record<string, string> {
  if (!apiKey) return {};
  if (provider === "anthropic") return { "x-api-key": apiKey, "anthropic-version": "2023-06-01" };
  return provider === "google" ? { "x-goog-api-key": apiKey } : { authorization: `Bearer ${apiKey}` };
}
