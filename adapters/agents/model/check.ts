import { distance } from "fastest-levenshtein";
import type { Config } from "../../../src/config/config.js";
import { addressOf, type ModelAddress, type ModelConfig } from "../../../src/steps/agent/model-address.js";
import type { Finding } from "../../../src/system/finding.js";
import { type CallOptions, type ModelProfile, modelProfile } from "./language-model.js";
import { assistantMessage, userMessage } from "./memory.js";
import { causeOf, explain, isToolRefusal, isUnknownModel } from "./model-errors.js";
import { listModels } from "./providers/server-models.js";
import { type Completion, completeOnce, type Message } from "./request.js";

/** Room for a model that reasons before it calls. */
const OUTPUT_TOKENS = 1024;
/** Below this, the file tools and one of their results fill the context. */
const SMALL_CONTEXT_TOKENS = 8000;
const LISTED_MODELS = 5;
const REQUEST = 'Call the tool echo with the text "ping". When you have its result, say OK.';
const TOOLS: CallOptions["tools"] = [
  {
    type: "function",
    name: "echo",
    description: "Gives back a text.",
    inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
    strict: false,
  },
];

/** One tool call and its result, as only that proves the address, the key, the model and the credit for real work. */
export async function checkModel(
  name: string,
  agent: ModelConfig,
  { env }: Config,
  signal: AbortSignal,
): Promise<Finding[]> {
  const address = addressOf(name, agent, env);
  if ("problem" in address) throw new Error(address.problem);
  const subject = `Agent "${name}": the model "${address.model}"`;
  try {
    const profile = await modelProfile(address, signal);
    const outcome = await tryTool(profile, agent, signal);
    const findings: Finding[] = [
      outcome === "called"
        ? {
            level: "ok",
            message: `${subject} answers and calls tools, with a context of ${profile.contextTokens} tokens`,
          }
        : {
            level: "warning",
            message: `${subject} answers, but ${outcome === "refused" ? "cannot call tools" : "did not call a tool when asked to"}`,
            fix: "steps that read files or act need a model that does",
          },
    ];
    if (profile.contextTokens >= SMALL_CONTEXT_TOKENS) return findings;
    const fix = "give it a larger one: `contextTokens` for Ollama, `--ctx-size` for llama.cpp";
    return [
      ...findings,
      { level: "warning", message: `${subject} has a context of only ${profile.contextTokens} tokens`, fix },
    ];
  } catch (error) {
    const { message } = explain(error, name, address);
    throw new Error(isUnknownModel(error) ? message + (await modelsHint(address)) : message);
  }
}

async function tryTool(
  { model, callSettings }: ModelProfile,
  { maxOutputTokens = OUTPUT_TOKENS, options }: ModelConfig,
  abortSignal: AbortSignal,
): Promise<"called" | "ignored" | "refused"> {
  // A thinking budget among the options must stay under the limit, so with options the limit is a real step's.
  const settings = { ...callSettings, ...(!options && { maxOutputTokens }), abortSignal };
  const send = (prompt: Message[], tools?: CallOptions["tools"]): Promise<Completion> =>
    completeOnce(model, { ...settings, prompt, tools });
  const question = userMessage(REQUEST);
  const reply = await send([question], TOOLS).catch((error) => {
    if (!isToolRefusal(error)) throw error;
  });
  if (!reply) {
    await send([userMessage("Say OK.")]);
    return "refused";
  }
  const calls = reply.content.flatMap((part) =>
    part.type === "tool-call" ? [{ id: part.toolCallId, name: part.toolName, input: { text: "ping" } }] : [],
  );
  if (calls.length === 0) return "ignored";
  // It is the request after a call that providers are strict about: signatures and reasoning must be sent back right.
  const output = { type: "text" as const, value: "ping" };
  const results = calls.map(({ id, name }) => ({
    type: "tool-result" as const,
    toolCallId: id,
    toolName: name,
    output,
  }));
  await send([question, assistantMessage(reply.content, calls), { role: "tool", content: results }], TOOLS);
  return "called";
}

export async function modelsOf(agent: ModelConfig, env: Config["env"]): Promise<string[]> {
  const address = addressOf("default", agent, env);
  if ("problem" in address) throw new Error(address.problem);
  return listModels(address).catch((error) => {
    throw new Error(causeOf(error, address));
  });
}

/** After a wrong name, the right ones are the best fix. */
async function modelsHint(address: ModelAddress): Promise<string> {
  const names = await listModels(address).catch(() => []);
  const nearest = names.toSorted((a, b) => distance(a, address.model) - distance(b, address.model));
  return names.length === 0
    ? ""
    : ` The server has ${nearest.slice(0, LISTED_MODELS).join(", ")}${names.length > LISTED_MODELS ? " and more" : ""}.`;
}
