import { AISDKError, APICallError, RetryError } from "ai";
import { FinalFault } from "../../../src/steps/agent/agent-fault.js";
import type { ModelAddress } from "../../../src/steps/agent/model-address.js";
import { messageOf } from "../../../src/system/log.js";

const OVERFLOW = /context[ _](length|window|size)|prompt is too long|too many tokens|maximum context/i;

function callErrorIn(error: unknown): APICallError | undefined {
  const last = RetryError.isInstance(error) ? error.lastError : error;
  return APICallError.isInstance(last) ? last : undefined;
}

export function isOverflow(error: unknown): boolean {
  const call = callErrorIn(error);
  return (
    call?.statusCode === 413 || (call?.statusCode === 400 && OVERFLOW.test(`${call.message} ${call.responseBody}`))
  );
}

export function isUnknownModel(error: unknown): boolean {
  const { statusCode = 0, message = "" } = callErrorIn(error) ?? {};
  return statusCode === 404 || ([400, 403].includes(statusCode) && /model/i.test(message) && !isOverflow(error));
}

export function isImageRefusal(error: unknown): boolean {
  const { statusCode = 0, message = "" } = callErrorIn(error) ?? {};
  return statusCode >= 400 && /image|vision|multimodal/i.test(message);
}

/** Words a failed request as its cause and its fix. */
export function explain(error: unknown, agent: string, { baseUrl, model, keySource }: ModelAddress): Error {
  const call = callErrorIn(error);
  if (!call && !AISDKError.isInstance(error)) return error instanceof Error ? error : new Error(messageOf(error));
  const host = URL.canParse(baseUrl) ? new URL(baseUrl).host : baseUrl;
  const status = call?.statusCode;
  const said = messageOf(call ?? error)
    .trim()
    .slice(0, 1000)
    .replace(/\.$/, "");
  const checkAddress = `Check that the server is running, and agents.${agent}.baseUrl in cuegate.yaml.`;
  const garbled = `the reply from ${host} was cut off or is not a model's: ${said}. ${checkAddress}`;
  if (!call) return new Error(garbled);
  if (status === undefined) return new Error(`the model at ${host} could not be reached: ${said}. ${checkAddress}`);
  if (status < 300) return new Error(garbled);
  const cause = `${host} answered ${status}: ${said}.`;
  // A provider's message about a key can quote part of it.
  if (status === 401) return new FinalFault(`${host} rejected the API key (401). Check ${keySource}.`);
  if (isOverflow(error)) return new FinalFault(`${cause} Shorten the task, or use a model with a larger context.`);
  if (isUnknownModel(error))
    return new FinalFault(`${cause} Check the model "${model}" and the address of the agent "${agent}".`);
  if (status === 403) return new FinalFault(`${cause} Check what the key in ${keySource} may use.`);
  if (status === 429)
    return new Error(`${cause} It still did after waiting. Check the account's quota, or lower \`maxAgents\`.`);
  if (call.isRetryable) return new Error(`${cause} It still did after waiting. Resume the run later.`);
  return new FinalFault(
    `${cause} Check the settings of the agent "${agent}"; a model without tool calls needs \`tools: []\`.`,
  );
}
