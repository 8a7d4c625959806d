import { createOpenAI } from "@ai-sdk/openai";
import type { ModelAddress } from "../../../../src/steps/agent/model-address.js";
import { CHAT_CORRECTIONS } from "./chat-completions.js";
import { ProviderError } from "./provider-error.js";
import { type Edit, providerFetch } from "./provider-fetch.js";
import type { Model, ProviderModel } from "./provider-port.js";

/** Chat Completions keeps nothing unless asked to, and some imitators refuse the field. */
const withoutStore: Edit = ({ body }) => {
  delete body.store;
};

export function openModel(address: ModelAddress): ProviderModel {
  const { model, baseUrl: baseURL, apiKey, settings } = address;
  const client = { baseURL, apiKey, headers: settings.headers };
  const responses = createOpenAI({ ...client, fetch: providerFetch(address) }).responses(model);
  const chat = createOpenAI({
    ...client,
    fetch: providerFetch(address, { edits: [withoutStore], corrections: CHAT_CORRECTIONS }),
  }).chat(model);
  // A server of the user's own may only imitate OpenAI, and imitators know Chat Completions best.
  const isOpenAI = settings.baseUrl === undefined || /(^|\.)api\.openai\.com$/.test(new URL(baseURL).hostname);
  const api = settings.api ?? (isOpenAI ? "responses" : "chat");
  return {
    model: api === "responses" ? responses : settings.api ? chat : switching(chat, responses),
    // Nothing is kept at OpenAI, so reasoning comes encrypted and goes back with the history.
    providerOptions: { openai: { store: false } },
    contextTokens: 128_000,
    readsPdf: isOpenAI,
  };
}

/** Moves to the Responses API for good, once the server has said that the model is only there and answered there. */
function switching(chat: Model, responses: Model): Model {
  let hasSwitched = false;
  async function either<T>(call: (model: Model) => PromiseLike<T>): Promise<T> {
    try {
      if (!hasSwitched) return await call(chat);
    } catch (error) {
      if (!(error instanceof ProviderError && /v1\/responses|responses (api|endpoint)/i.test(error.message)))
        throw error;
    }
    const reply = await call(responses);
    hasSwitched = true;
    return reply;
  }
  return {
    doGenerate: (options) => either((model) => model.doGenerate(options)),
    doStream: (options) => either((model) => model.doStream(options)),
  };
}
