// A Chat Completions server that calls read_file, and then answers. It prints its address.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { ANSWER, NOTES } from "./engines/job.mjs";

const usage = { prompt_tokens: 9, completion_tokens: 3, total_tokens: 12 };
const call = { index: 0, type: "function", function: { name: "read_file", arguments: '{"path":"notes.txt"}' } };

const server = createServer(async (request, response) => {
  if (request.method !== "POST") return response.writeHead(404).end();
  const { messages, stream } = await json(request);
  const last = messages.at(-1);
  const content = JSON.stringify(last.content).includes(NOTES) ? ANSWER : "The tool failed.";
  const [said, finish_reason] =
    last.role === "tool" ? [{ content }, "stop"] : [{ tool_calls: [{ ...call, id: randomUUID() }] }, "tool_calls"];
  const message = { role: "assistant", ...said };
  const reply = (choice) =>
    JSON.stringify({ id: randomUUID(), model: "mock", choices: [{ index: 0, finish_reason, ...choice }], usage });
  if (!stream) return response.setHeader("content-type", "application/json").end(reply({ message }));
  response.setHeader("content-type", "text/event-stream").end(`data: ${reply({ delta: message })}\n\ndata: [DONE]\n\n`);
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/v1`));
