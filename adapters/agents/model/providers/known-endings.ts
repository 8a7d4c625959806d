// Compatible servers have finish reasons of their own, or none. The AI SDK calls them all `other`, and would so pass a
// reply that the server gave up on as a whole one.
import { APICallError } from "@ai-sdk/provider";
import type { Json } from "../../../../src/definition/plan.js";
import { asText, dig } from "../../../../src/definition/render.js";
import { ProviderError, UnusableReply } from "./provider-error.js";
import type { Model } from "./provider-port.js";

type WholeReply = Awaited<ReturnType<Model["doGenerate"]>>;
type FinishReason = WholeReply["finishReason"];

const GAVE_UP = /error|abort|cancel|fail|insufficient|incomplete/i;

export function endingOfWhole({ response, finishReason }: WholeReply): FinishReason {
  // The Responses API has a status too, which the AI SDK reads only when a reason comes with it.
  const hasFailed = finishReason.unified === "stop" && GAVE_UP.test(asText(dig(response?.body as Json, ["status"])));
  return hasFailed ? { unified: "error", raw: finishReason.raw } : known(finishReason);
}

/** A stream that gave no reason at all was cut off, and stays `other`. */
export function endingOfStream(reason: FinishReason): FinishReason {
  return reason.raw === undefined ? reason : known(reason);
}

function known({ unified, raw }: FinishReason): FinishReason {
  if (unified !== "other") return { unified, raw };
  return { unified: GAVE_UP.test(raw ?? "") ? "error" : "stop", raw };
}

/** The AI SDK words whatever ends a stream as "Failed to process successful response". */
export function throwUnwrapped(error: unknown): never {
  const cause = APICallError.isInstance(error) ? error.cause : undefined;
  throw cause instanceof ProviderError || cause instanceof UnusableReply ? cause : error;
}
