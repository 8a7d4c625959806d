import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A loopback server whose answer is a function of the request: `{ status, headers, body }`, or only a body. */
export async function serve(answer = () => "{}") {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const request = { method, url, headers, body: String(await buffer(incoming)) };
    requests.push(request);
    const given = await answer(request);
    const reply = typeof given === "string" || Buffer.isBuffer(given) ? { body: given } : given;
    response.writeHead(reply.status ?? 200, reply.headers).end(reply.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
