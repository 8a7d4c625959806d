import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * A Chat Completions server whose stream the caller writes piece by piece. `answer` is given the request's last
 * `prompt`, its `number` from 1, and `write`, `call` and `cut`. The reply ends when it resolves.
 */
export async function serveStreamingModel(answer) {
  let number = 0;
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(404).end();
    const { messages } = await json(request);
    response.writeHead(200, { "content-type": "text/event-stream" });
    const send = (delta, finish_reason = null) =>
      response.write(`data: ${JSON.stringify({ id: "1", choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
    let ending = "stop";
    await answer({
      number: ++number,
      messages,
      prompt: JSON.stringify(messages.at(-1).content),
      write: (content) => send({ content }),
      call(name, input) {
        ending = "tool_calls";
        const call = { name, arguments: JSON.stringify(input) };
        send({ tool_calls: [{ index: 0, id: `call${number}`, type: "function", function: call }] });
      },
      cut: () => response.destroy(),
    });
    send({}, ending);
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    agent: { model: "mock", baseUrl: `http://127.0.0.1:${server.address().port}/v1`, apiKey: "none" },
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** A promise, with the function that resolves it as `open`. */
export function latch() {
  let open: () => void;
  return Object.assign(new Promise<void>((resolve) => (open = resolve)), { open });
}
