import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { isLoopback, type ProxyVariables, proxyFor } from "./proxies.js";
import { openSocket } from "./sockets.js";

export interface SocketRelay {
  /** The address on loopback that leads to this WebSocket URL. One that is already on loopback stays as it is. */
  addressFor(url: string): string;
  close(): void;
}

/**
 * For a WebSocket client that takes a URL and nothing else, and so could be given a proxy only by patching Node's
 * modules. The relay leads only to URLs that it was given, each under a path that cannot be guessed.
 */
export async function openSocketRelay(
  env: () => ProxyVariables,
  onFailure: (error: unknown) => void,
): Promise<SocketRelay> {
  const targets = new Map<string, URL>();
  const clients = new Set<Duplex>();

  async function relay({ url = "", headers }: IncomingMessage, client: Duplex): Promise<void> {
    const { pathname, search } = new URL(url, "ws://relay");
    const target = targets.get(pathname);
    if (!target) return void client.destroy();
    const server = await openSocket(target, proxyFor(target, env()));
    const lines = Object.entries({ ...headers, host: target.host }).map(([name, value]) => `${name}: ${value}\r\n`);
    server.write(`GET ${target.pathname}${search} HTTP/1.1\r\n${lines.join("")}\r\n`);
    pipeline(client, server, client, () => server.destroy());
  }

  const listener = createServer((_request, response) => response.writeHead(404).end());
  listener.on("upgrade", (request, client) => {
    clients.add(client.on("error", () => {}).once("close", () => clients.delete(client)));
    relay(request, client).catch((error) => {
      onFailure(error);
      client.destroy();
    });
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const { port } = listener.address() as AddressInfo;

  return {
    addressFor(url) {
      const target = new URL(url);
      if (isLoopback(target)) return url;
      const [path = `/${randomUUID()}`] = [...targets].find(([, known]) => known.href === target.href) ?? [];
      targets.set(path, target);
      return `ws://127.0.0.1:${port}${path}`;
    },
    close() {
      listener.close();
      for (const client of clients) client.destroy();
    },
  };
}
