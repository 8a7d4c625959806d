import { setTimeout as sleep } from "node:timers/promises";
import { APICallError, InvalidResponseDataError } from "@ai-sdk/provider";
import type { CallOptions, Model } from "./language-model.js";
import { endingOfStream, endingOfWhole, throwUnwrapped } from "./providers/known-endings.js";

// The loop speaks to the provider's model directly. `streamText` would add its own tool loop, and a dozen web streams
// that cost more than the rest of a step.
export type Message = CallOptions["prompt"][number];
export type Completion = Pick<Awaited<ReturnType<Model["doGenerate"]>>, "content" | "finishReason" | "usage">;
type Stream = Awaited<ReturnType<Model["doStream"]>>["stream"];
type Prose = Extract<Completion["content"][number], { type: "text" | "reasoning" }>;

/** Of text, reasoning and arguments together: about a million tokens, which no model writes in one reply. */
const MAX_REPLY_LENGTH = 4 * 1024 * 1024;
const MAX_RETRIES = 3;
const FIRST_WAIT_MS = 2000;
const MAX_WAIT_MS = 60_000;
const ENDLESS =
  "the model's reply went on past the limit of 4 MiB. Set `maxOutputTokens` for the agent, ask for less, or use another model.";

/**
 * Sends one request and gathers its reply. No tool has run until that is whole, so a request that fails part-way is
 * sent again. `listen` is called for each try, and gives what takes that try's text. `onPart` hears of anything at all.
 */
export async function complete(
  model: Model,
  options: CallOptions,
  listen?: () => (text: string) => void,
  onPart?: () => void,
): Promise<Completion> {
  for (let retries = 0; ; retries++) {
    try {
      return await completeOnce(model, options, listen, onPart);
    } catch (error) {
      options.abortSignal?.throwIfAborted();
      const isPassing = APICallError.isInstance(error) ? error.isRetryable : isDropped(error);
      if (!isPassing || retries === MAX_RETRIES) throw error;
      await sleep(retryAfter(error) ?? FIRST_WAIT_MS * 2 ** retries, undefined, { signal: options.abortSignal });
    }
  }
}

export async function completeOnce(
  model: Model,
  options: CallOptions,
  listen: () => (text: string) => void = () => () => {},
  onPart?: () => void,
): Promise<Completion> {
  const streamed = await gather((await model.doStream(options)).stream, listen(), onPart).catch(throwUnwrapped);
  if (streamed) return streamed;
  // The stream was cut short, or the server ignores `stream`. Asked plainly, it answers or says what is wrong.
  const whole = await model.doGenerate(options);
  if (JSON.stringify(whole.content).length > MAX_REPLY_LENGTH) throw new Error(ENDLESS);
  const onText = listen();
  for (const part of whole.content) if (part.type === "text") onText(part.text);
  return { ...whole, finishReason: endingOfWhole(whole) };
}

/** Gives nothing for a stream that did not say how it ended. Leaving the loop early closes the connection. */
async function gather(
  stream: Stream,
  onText: (text: string) => void,
  onPart?: () => void,
): Promise<Completion | undefined> {
  const content: Completion["content"] = [];
  const open = new Map<string, Prose>();
  let ending: Omit<Completion, "content"> | undefined;
  let length = 0;
  for await (const part of stream) {
    onPart?.();
    switch (part.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const type = part.type.startsWith("text") ? "text" : "reasoning";
        const key = `${type} ${part.id}`;
        const prose: Prose = open.get(key) ?? { type, text: "" };
        if (!open.has(key)) content.push(prose);
        open.set(key, prose);
        // A thinking block's signature comes this way, and must go back with it.
        if (part.providerMetadata) prose.providerMetadata = part.providerMetadata;
        if ("delta" in part) prose.text += part.delta;
        if (part.type === "text-delta") onText(part.delta);
        if (part.type.endsWith("end")) open.delete(key);
        break;
      }
      case "tool-call":
        content.push(part);
        break;
      case "finish":
        ending = { finishReason: endingOfStream(part.finishReason), usage: part.usage };
        break;
      case "error":
        if (InvalidResponseDataError.isInstance(part.error)) return undefined;
        throw part.error instanceof Error
          ? part.error
          : new Error(`the provider gave up part-way: ${JSON.stringify(part.error)}`);
    }
    // Each part counts for something, so that an endless run of empty ones ends too.
    length += ("delta" in part && part.delta.length) || 1;
    if (length > MAX_REPLY_LENGTH) throw new Error(ENDLESS);
  }
  const { unified, raw } = ending?.finishReason ?? {};
  const hasEnded = ending !== undefined && (raw !== undefined || (unified !== "other" && content.length > 0));
  return ending && hasEnded ? { content, ...ending } : undefined;
}

/** What fetch throws when the connection drops in the middle of a body. */
function isDropped(error: unknown): boolean {
  return error instanceof TypeError && error.message === "terminated";
}

function retryAfter(error: unknown): number | undefined {
  const headers = (APICallError.isInstance(error) && error.responseHeaders) || {};
  const after = headers["retry-after"] ?? "";
  const waits = [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  const wait = waits.find((ms) => ms >= 0);
  return wait !== undefined && wait < MAX_WAIT_MS ? wait : undefined;
}
