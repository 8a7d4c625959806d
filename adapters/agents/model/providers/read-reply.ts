import { ReadableStream } from "node:stream/web";
import type { Json, JsonObject } from "../../../../src/definition/plan.js";
import { dig } from "../../../../src/definition/render.js";
import type { Reply } from "../../../../src/network/post.js";
import { shorten } from "../../../../src/system/shorten.js";
import { errorIn, parseJson, providerError, textOfPage, UnusableReply, unreadableReply } from "./provider-error.js";

/** Of a whole body, or of one event of a stream. */
const MAX_MIB = 8;
const MAX_LENGTH = MAX_MIB * 1024 * 1024;
const GAVE_UP = "the reply was cut off, as the provider gave up part-way. Resume the run, or add `retries`.";
const END_OF_CHAT = "data: [DONE]";

type Chunks = AsyncIterable<Uint8Array> | Uint8Array[];

const tooLarge = (): Error =>
  new UnusableReply(
    `the model's reply went on past the limit of ${MAX_MIB} MiB. Set \`maxOutputTokens\` for the agent.`,
  );

export async function readText({ body }: Reply): Promise<string> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body ?? []) {
    length += chunk.length;
    if (length > MAX_LENGTH) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** Gives a 200 in the form that the AI SDK expects of it, and throws the error that it holds, if it holds one. */
export async function checkedReply(url: string, response: Reply, wantsStream: () => boolean): Promise<Response> {
  const streamOf = (chunks: Chunks): Response =>
    new Response(ReadableStream.from(checkedEvents(url, response, chunks)) as globalThis.ReadableStream);
  const type = new Map(response.headers).get("content-type") ?? "";
  if (response.body && /event-stream|ndjson/.test(type)) return streamOf(response.body);
  const text = await readText(response);
  const json = parseJson(text);
  if (errorIn(json)) throw providerError(url, response, text);
  if (json === undefined) {
    const isMislabelledStream = /^data:|^\{.*\}\r?\n\{/m.test(text);
    if (!isMislabelledStream) throw unreadableReply(url, `"${textOfPage(text)}"`);
    return streamOf([Buffer.from(text)]);
  }
  const isChat = url.endsWith("/chat/completions");
  return new Response(isChat && wantsStream() ? asChatStream(url, json) : text);
}

/** Some servers ignore `stream`. */
function asChatStream(url: string, completion: Json): string {
  const choice = dig(completion, ["choices", "0"]) as { message?: JsonObject; finish_reason?: Json } | undefined;
  if (!choice?.message) throw unreadableReply(url, `it holds no message (${shorten(JSON.stringify(completion), 200)})`);
  const calls = choice.message.tool_calls as JsonObject[] | undefined;
  const delta = { ...choice.message, tool_calls: calls?.map((call, index) => ({ ...call, index })) };
  const choices = [{ delta, finish_reason: choice.finish_reason ?? "stop" }];
  return `data: ${JSON.stringify({ ...(completion as JsonObject), choices })}\n\n`;
}

/** Passes a stream on as it is. It fails at an event that is an error, which some packages would skip. */
async function* checkedEvents(url: string, response: Reply, chunks: Chunks): AsyncIterable<Uint8Array> {
  const decoder = new TextDecoder();
  let partLine = "";
  let eventLength = 0;
  let hasFinishReason = false;
  let hasEnd = false;

  function check(line: string): void {
    // A blank line ends a server-sent event. In Ollama's streams each line is one.
    eventLength = line.startsWith("data:") ? eventLength + line.length : 0;
    hasFinishReason ||= /"finish_reason":\s*"/.test(line);
    hasEnd ||= line.startsWith(END_OF_CHAT);
    if (!/"(error|response\.completed)"/.test(line)) return;
    const event = line.replace(/^data:/, "");
    const json = parseJson(event);
    if (errorIn(json)) throw providerError(url, response, event);
    // The AI SDK takes this event's name for its word, and does not read the status in it.
    const status = dig(json, ["type"]) === "response.completed" && dig(json, ["response", "status"]);
    if (status && status !== "completed") throw new UnusableReply(GAVE_UP);
  }

  for await (const chunk of chunks) {
    const [rest = "", ...lines] = decoder.decode(chunk, { stream: true }).split("\n");
    partLine += rest;
    for (const line of lines) {
      check(partLine);
      partLine = line;
    }
    if (eventLength + partLine.length > MAX_LENGTH) throw tooLarge();
    yield chunk;
  }
  check(partLine);
  // A stream that reached its end mark is whole, though the AI SDK would not take it so without a reason.
  if (!hasEnd || hasFinishReason || !url.endsWith("/chat/completions")) return;
  yield Buffer.from('\n\ndata: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}\n\n');
}
