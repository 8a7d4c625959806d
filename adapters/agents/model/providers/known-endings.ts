import { APICallError, type LanguageModelMiddleware } from "ai";
import type { Json } from "../../../../src/definition/plan.js";
import { asText, dig } from "../../../../src/definition/render.js";
import { ProviderError, UnusableReply } from "./provider-error.js";
import type { Model } from "./provider-port.js";

type FinishReason = Awaited<ReturnType<Model["doGenerate"]>>["finishReason"];

const GAVE_UP = /error|abort|cancel|fail|insufficient|incomplete/i;

/**
 * Compatible servers have finish reasons of their own, or none. The AI SDK calls them all `other`, and would so pass a
 * reply that the server gave up on as a whole one.
 */
export const knownEndings: LanguageModelMiddleware = {
  specificationVersion: "v3",
  async wrapGenerate({ doGenerate }) {
    const result = await doGenerate();
    // The Responses API has a status too, which the AI SDK reads only when a reason comes with it.
    const status = asText(dig(result.response?.body as Json, ["status"]));
    const { unified, raw } = result.finishReason;
    const hasFailed = unified === "stop" && GAVE_UP.test(status);
    return { ...result, finishReason: hasFailed ? { unified: "error", raw } : known(result.finishReason) };
  },
  async wrapStream({ doStream }) {
    const result = await doStream();
    const reader = result.stream.getReader();
    const stream: typeof result.stream = new ReadableStream({
      async pull(controller) {
        const { done, value: part } = await reader.read().catch(throwUnwrapped);
        if (done) return controller.close();
        // A stream that gave no reason at all was cut off, and stays `other`.
        const hasReason = part.type === "finish" && part.finishReason.raw !== undefined;
        controller.enqueue(hasReason ? { ...part, finishReason: known(part.finishReason) } : part);
      },
      cancel: (reason) => reader.cancel(reason),
    });
    return { ...result, stream };
  },
};

function known({ unified, raw }: FinishReason): FinishReason {
  if (unified !== "other") return { unified, raw };
  return { unified: GAVE_UP.test(raw ?? "") ? "error" : "stop", raw };
}

/** The AI SDK words whatever ends a stream as "Failed to process successful response". */
function throwUnwrapped(error: unknown): never {
  const cause = APICallError.isInstance(error) ? error.cause : undefined;
  throw cause instanceof ProviderError || cause instanceof UnusableReply ? cause : error;
}
