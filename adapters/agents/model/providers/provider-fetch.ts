import { isObject } from "../../../../src/agent/json-schema.js";
import type { JsonObject } from "../../../../src/definition/plan.js";
import { post } from "../../../../src/network/post.js";
import type { ModelAddress } from "../../../../src/steps/agent/model-address.js";
import { type ProviderError, providerError } from "./provider-error.js";
import { checkedReply, readText } from "./read-reply.js";

export interface ModelRequest {
  url: string;
  body: JsonObject;
}

/** Changes a request in place. */
export type Edit = (request: ModelRequest) => void;

/**
 * Gives the edit that answers a refusal, or nothing if it is about something else. Servers that copy a vendor's API
 * each differ from it a little, and any of them may be behind a gateway, so only their refusals say how.
 */
export type Correction = (refusal: ProviderError, request: ModelRequest) => Edit | undefined;

/**
 * The `fetch` that a provider's package is given. It adds the agent's `options`, sends a refused request again if a
 * correction fits, and throws each error in the server's own words.
 */
export function providerFetch(
  { env, settings: { options } }: ModelAddress,
  { edits = [], corrections = [] }: { edits?: Edit[]; corrections?: Correction[] } = {},
): typeof globalThis.fetch {
  const standing = options ? [...edits, ({ body }: ModelRequest) => merge(body, options)] : edits;
  /** The edits that have led to an answer, which later requests start with. */
  let learned = new Map<Correction, Edit>();

  return async (target, init) => {
    const tried = new Map(learned);
    const edited = (): ModelRequest => {
      const request = { url: String(target), body: JSON.parse(String(init?.body)) };
      for (const edit of [...standing, ...tried.values()]) edit(request);
      return request;
    };
    for (;;) {
      // Most requests need no edit, and a long conversation is costly to parse.
      const request = standing.length + tried.size > 0 ? edited() : undefined;
      const url = request?.url ?? String(target);
      const body = request ? JSON.stringify(request.body) : String(init?.body);
      const headers = init?.headers as Record<string, string>;
      const response = await post(url, { headers, body, signal: init?.signal }, env);
      if (response.ok) {
        const reply = await checkedReply(url, response, () => edited().body.stream === true);
        learned = tried;
        return reply;
      }
      const refusal = providerError(url, response, await readText(response));
      const untried = refusal.isRetryable ? [] : corrections.filter((correction) => !tried.has(correction));
      const [fit] = untried.flatMap((correction) => {
        const edit = correction(refusal, request ?? edited());
        return edit ? [{ correction, edit }] : [];
      });
      if (!fit) throw refusal;
      tried.set(fit.correction, fit.edit);
    }
  };
}

/** A correction for each refusal whose words match. */
export function onRefusal(words: RegExp, edit: Edit): Correction {
  return ({ message }) => (words.test(message) ? edit : undefined);
}

export function messagesOf({ body }: ModelRequest, role: string): JsonObject[] {
  return (body.messages as JsonObject[]).filter((message) => message.role === role);
}

/** Mappings are merged field by field, and `null` takes a field out. */
function merge(target: JsonObject, given: JsonObject): void {
  for (const [field, value] of Object.entries(given)) {
    const present = Object.hasOwn(target, field) ? target[field] : undefined;
    if (value === null) delete target[field];
    else if (isObject(value) && isObject(present)) merge(present, value);
    else target[field] = structuredClone(value);
  }
}
