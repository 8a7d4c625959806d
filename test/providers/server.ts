import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

export const KEY = "sk-right-0123456789abcdef";

export class Refusal extends Error {
  constructor(
    message,
    readonly status = 400,
  ) {
    super(message);
  }
}

export function refuseIf(condition, message, status = 400) {
  if (condition) throw new Refusal(message, status);
}

/** Every schema in a JSON Schema, itself included. */
export function schemasIn(schema) {
  if (!schema) return [];
  return [schema, ...[...Object.values(schema.properties ?? {}), schema.items].flatMap(schemasIn)];
}

export const lacksItems = (schema) => schemasIn(schema).some(({ type, items }) => /array/i.test(type) && !items);

export const isStrict = (schema) =>
  schemasIn(schema).every(
    ({ type, properties = {}, required = [], additionalProperties }) =>
      type &&
      (type !== "object" ||
        (additionalProperties === false && Object.keys(properties).every((name) => required.includes(name)))),
  );

export const sse = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

/** A loopback server, stopped when the test ends. `handle` gives JSON or a stream's text, or ends the response itself. */
export async function serve(handle) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const text = Buffer.concat(await incoming.toArray()).toString();
    const request = { path: incoming.url, headers: incoming.headers, body: text ? JSON.parse(text) : undefined };
    requests.push(request);
    const answer = await handle(request, response);
    if (answer === undefined || answer === response) return;
    const isStream = typeof answer === "string";
    response.setHeader("content-type", isStream ? "text/event-stream" : "application/json");
    response.end(isStream ? answer : JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    posts: () => requests.filter(({ body }) => body),
  };
}

/**
 * A hosted provider, with a model that reasons before each reply. `answer` is given `{ prompt, result, tools,
 * isConstrained }`, where `result` is set after a tool call, and gives `{ text }` or `{ call, input }`.
 */
export async function serveProvider(provider, answer) {
  const refusals = [];
  let replies = 0;
  const server = await serve((request, response) => {
    try {
      if (request.path.split("?")[0] === `${provider.root}/models`) {
        provider.checkKey(request.headers);
        return provider.models;
      }
      refuseIf(!provider.path.test(request.path), `There is nothing at ${request.path}.`, 404);
      provider.checkKey(request.headers);
      const reply = answer(provider.read(request));
      return provider.write({ ...reply, id: `call_${++replies}`, reasoning: "Let me think." });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusals.push(error.message);
      response.statusCode = error.status;
      return provider.error(error);
    }
  });
  return { ...server, refusals, options: (settings, key = KEY) => provider.options(server.url, key, settings) };
}

export const withAgent = (agent, env) => ({ config: { agents: { default: agent } }, env });
