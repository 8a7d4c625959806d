import { APICallError } from "@ai-sdk/provider";
import type { Json } from "../../../../src/definition/plan.js";
import { asText, dig } from "../../../../src/definition/render.js";
import type { Reply } from "../../../../src/network/post.js";
import { shorten } from "../../../../src/system/shorten.js";

/** What an error that came inside a 200 would have been answered with, by its `type` or `code`. */
const STATUS_OF_KIND: [RegExp, number][] = [
  [/overloaded|unavailable|server_error|api_error|timeout/i, 503],
  [/rate_limit|quota|exhausted/i, 429],
  [/authentication|api_key/i, 401],
  [/not_found/i, 404],
  [/invalid|context/i, 400],
];
/** Groq's status for a lack of capacity. */
const NO_CAPACITY = 498;

/** An error that the server stated, as opposed to a reply that could not be read. */
export class ProviderError extends APICallError {}

/** Its message is the cause and the fix. */
export class UnusableReply extends Error {}

export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The error in the body of a 200, or in one event of a stream. Gemini puts it in an array. */
export function errorIn(json: Json | undefined): Json | undefined {
  const body = Array.isArray(json) ? json[0] : json;
  const error = dig(body, ["error"]) || dig(body, ["response", "error"]) || dig(body, ["choices", "0", "error"]);
  const isItself = dig(body, ["type"]) === "error" || dig(body, ["object"]) === "error";
  return error || (isItself ? body : undefined);
}

/** Each AI SDK package reads only its own vendor's shape of error, and loses the words of any other. */
export function providerError(url: string, response: Reply, text: string): ProviderError {
  const json = parseJson(text);
  const error = errorIn(json) ?? json;
  const statusCode = response.ok ? statusOf(error) : response.status;
  // Groq refuses its own model's malformed tool call, which another try usually mends.
  const isPassing =
    [408, 409, 429, NO_CAPACITY].includes(statusCode) || statusCode >= 500 || /tool_use_failed/.test(text);
  return new ProviderError({
    message:
      (json === undefined ? textOfPage(text) : wordsOf(error, json)) || response.statusText || "no reason was given",
    url,
    requestBodyValues: undefined,
    statusCode,
    responseHeaders: Object.fromEntries(response.headers),
    responseBody: text,
    isRetryable: isPassing && !/insufficient_quota/.test(text),
  });
}

export function unreadableReply(url: string, message: string): APICallError {
  return new APICallError({ message, url, requestBodyValues: undefined, statusCode: 200 });
}

export function textOfPage(page: string): string {
  return shorten(/<title>([^<]*)/i.exec(page)?.[1] ?? page, 300)
    .replace(/\s+/g, " ")
    .trim();
}

function wordsOf(error: Json | undefined, body: Json): string {
  const said = dig(error, ["message"]) ?? dig(error, ["detail"]);
  // Beside a bare label such as "Bad Request" there may be a sentence, and OpenRouter adds what its own provider said.
  const more = typeof error === "string" ? dig(body, ["message"]) : dig(error, ["metadata", "raw"]);
  return [said ?? error, more].map(asText).filter(Boolean).join(": ");
}

function statusOf(error: Json | undefined): number {
  const labels = ["code", "status_code", "status", "type"].map((field) => asText(dig(error, [field])));
  const stated = labels.find((label) => /^[45]\d\d$/.test(label));
  return stated ? Number(stated) : (STATUS_OF_KIND.find(([kind]) => kind.test(labels.join()))?.[1] ?? 200);
}
