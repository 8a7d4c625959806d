import { AISDKError, APICallError } from "@ai-sdk/provider";
import { reasonOfFailure } from "../../../src/network/fetch.js";
import { proxyErrorIn } from "../../../src/network/proxies.js";
import { FinalFault, Outage } from "../../../src/steps/agent/agent-fault.js";
import { type ModelAddress, VENDORS } from "../../../src/steps/agent/model-address.js";
import { messageOf } from "../../../src/system/log.js";
import { shorten } from "../../../src/system/shorten.js";
import { ProviderError } from "./providers/provider-error.js";

const OVERFLOW =
  /context[ _](length|window|size|limit)|(prompt|input) is too long|too many tokens|maximum context|input token count|reduce the length/i;
/** Google answers 400 to a wrong key. */
const WRONG_KEY =
  /api[ _]key (is )?(not valid|invalid|expired)|(invalid|incorrect|wrong) api[ _]key|pass a valid api key/i;
/** Ollama's, when a model does not fit with the context that we ask for. */
const NO_MEMORY = /requires more (system )?memory|out of memory/i;
const NO_CREDIT = /insufficient_quota|insufficient (balance|credits)|credit balance/i;
const NO_SUCH_MODEL =
  /(unknown|invalid|unsupported|no such|not a valid|access to( the)?) model|model[ _]not[ _](found|exist)|model\b.{0,120}(not found|does not exist|decommissioned|deprecated|not available|is invalid)|supported (api )?model names/is;
/** In the words of Ollama, llama.cpp, vLLM, OpenRouter, Groq and Gemini. */
const NO_TOOLS =
  /not support (tool|function)|(tools?|(tool|function) (use|calling))\W* (is|are) not (supported|enabled)|support tool use|requires --(jinja|enable-auto-tool-choice)|unsupported param(eter)?\W+tools/i;

function refusalIn(error: unknown): { status: number; said: string } {
  if (!APICallError.isInstance(error)) return { status: 0, said: "" };
  return { status: error.statusCode ?? 0, said: `${error.message} ${error.responseBody ?? ""}` };
}

export function isOverflow(error: unknown): boolean {
  const { status, said } = refusalIn(error);
  return status === 413 || (error instanceof ProviderError && !error.isRetryable && OVERFLOW.test(said));
}

export function isUnknownModel(error: unknown): boolean {
  const { status, said } = refusalIn(error);
  if (isOverflow(error) || isToolRefusal(error)) return false;
  return status === 404 || ([400, 403, 422].includes(status) && NO_SUCH_MODEL.test(said));
}

export function isToolRefusal(error: unknown): boolean {
  return error instanceof ProviderError && NO_TOOLS.test(error.message);
}

export const isBadRequest = (error: unknown): boolean => [400, 413, 415, 422].includes(refusalIn(error).status);

export function isImageRefusal(error: unknown): boolean {
  return error instanceof ProviderError && /image|vision|multimodal/i.test(error.message);
}

/** Words a failed request as its cause and its fix. An `Outage` is one that waiting, or another agent, may get past. */
export function explain(error: unknown, agent: string, address: ModelAddress): Error {
  const { host } = new URL(address.baseUrl);
  const proxyError = proxyErrorIn(error);
  if (proxyError) return new Outage(`the model at ${host} could not be reached: ${proxyError.message}`);
  if (error instanceof ProviderError) return explainRefusal(error, agent, address);

  const checkAddress = `Check that the server is running, and ${addressSource(agent, address)}.`;
  const call = APICallError.isInstance(error) ? error : undefined;
  const isUnreachable = call ? call.statusCode === undefined : error instanceof TypeError && error.cause !== undefined;
  const said = sentence(isUnreachable || call?.cause ? reasonOfFailure(error) : messageOf(error), address);
  if (isUnreachable) return new Outage(`the model at ${host} could not be reached: ${said} ${checkAddress}`);
  if (!AISDKError.isInstance(error)) return error instanceof Error ? error : new Error(messageOf(error));
  const garbled = `the reply from ${host} was cut off or is not a model's: ${said} ${checkAddress}`;
  return call?.isRetryable ? new Outage(garbled) : new Error(garbled);
}

/** For someone who is typing the address and the key, and needs no pointer to a setting. */
export function causeOf(error: unknown, address: ModelAddress): string {
  const { host } = new URL(address.baseUrl);
  if (!(error instanceof ProviderError))
    return `${host} could not be reached: ${sentence(proxyErrorIn(error)?.message ?? reasonOfFailure(error), address)}`;
  const { statusCode: status = 0, message } = error;
  return `${host} answered ${status < 300 ? "with an error" : status}: ${sentence(message, address)}`;
}

function explainRefusal(error: ProviderError, agent: string, address: ModelAddress): Error {
  const { model, keySource } = address;
  const { host } = new URL(address.baseUrl);
  const { status, said } = refusalIn(error);
  const cause = causeOf(error, address);

  if (status === 401 || WRONG_KEY.test(said)) {
    const problem = address.apiKey ? "rejected the API key" : "wants an API key";
    return new FinalFault(`${host} ${problem} (${status}): ${sentence(error.message, address)} Check ${keySource}.`);
  }
  if (status === 402 || NO_CREDIT.test(said))
    return new Outage(`${cause} Add credit to the account, then resume the run.`);
  if (isOverflow(error)) return new FinalFault(`${cause} Shorten the task, or use a model with a larger context.`);
  if (isUnknownModel(error)) {
    const isOllama = /\/api\/chat$/.test(error.url) && /model/.test(said);
    const fix = isOllama ? `Fetch it with \`ollama pull ${model.replace(/^ollama\//, "")}\`, or check` : "Check";
    return new FinalFault(
      `${cause} ${fix} the model "${model}" of the agent "${agent}", and ${addressSource(agent, address)}.`,
    );
  }
  if (NO_MEMORY.test(said))
    return new Outage(`${cause} Lower agents.${agent}.contextTokens in cuegate.yaml, or use a smaller model.`);
  if (status === 403) return new FinalFault(`${cause} Check what the key in ${keySource} may use.`);
  if (status === 405) return new FinalFault(`${cause} Check ${addressSource(agent, address)}.`);
  if (status === 429) return new Outage(`${cause} Check the account's quota, or lower \`maxAgents\`.`);
  if (error.isRetryable || status < 300) return new Outage(`${cause} Resume the run later.`);
  if (isToolRefusal(error))
    return new FinalFault(`${cause} Use a model that calls tools, or give the step \`tools: []\`.`);
  return new FinalFault(`${cause} Check the settings under agents.${agent} in cuegate.yaml.`);
}

function addressSource(agent: string, { provider, settings, env }: ModelAddress): string {
  const variable = provider === "openai-compatible" || settings.baseUrl ? undefined : VENDORS[provider].urlVariable;
  return variable && env[variable] ? variable : `agents.${agent}.baseUrl in cuegate.yaml`;
}

/** Providers quote a wrong key, whole or with its middle starred out, which the blanking of whole secrets would miss. */
function sentence(said: string, { apiKey = "" }: ModelAddress): string {
  const isKey = (word: string): boolean =>
    word.includes("***") ||
    (apiKey.length >= 12 && (word.startsWith(apiKey.slice(0, 8)) || word.endsWith(apiKey.slice(-8))));
  const blanked = said.trim().replace(/[\w*-]+/g, (word) => (isKey(word) ? "[redacted]" : word));
  return `${shorten(blanked, 1000).replace(/[.\s]+$/, "")}.`;
}
