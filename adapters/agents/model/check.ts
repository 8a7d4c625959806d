import { generateText } from "ai";
import type { Config } from "../../../src/config/config.js";
import { addressOf, type ModelConfig } from "../../../src/steps/agent/model-address.js";
import { languageModel } from "./language-model.js";
import { explain } from "./model-errors.js";

/** The least that OpenAI accepts. */
const OUTPUT_TOKENS = 16;

/** One tiny request, as only that proves the address, the key, the model's name and the account's credit together. */
export async function checkModel(
  name: string,
  agent: ModelConfig,
  { env }: Config,
  abortSignal: AbortSignal,
): Promise<string> {
  const address = addressOf(name, agent, env);
  if ("problem" in address) throw new Error(address.problem);
  const model = await languageModel(address);
  await generateText({ model, prompt: "Say OK.", maxOutputTokens: OUTPUT_TOKENS, maxRetries: 0, abortSignal }).catch(
    (error) => {
      throw explain(error, name, address);
    },
  );
  return `the model "${address.model}" answers`;
}
