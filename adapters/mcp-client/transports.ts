import { createInterface } from "node:readline";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike, Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { McpServerConfig } from "../../src/config/config.js";
import { networkFetch, reasonOfFailure } from "../../src/network/fetch.js";
import type { ProxyVariables } from "../../src/network/proxies.js";
import type { Program } from "../agents/program.js";

export function httpTransport(
  { url, headers, type }: Extract<McpServerConfig, { url: string }>,
  env: ProxyVariables,
): Transport {
  const options = { requestInit: { headers }, fetch: followingSlash(env) };
  return type === "sse"
    ? new SSEClientTransport(new URL(url), options)
    : new StreamableHTTPClientTransport(new URL(url), options);
}

/** The HTTP status that a transport failed with. */
export function statusOf(error: unknown): number | undefined {
  const { code } = error as { code?: unknown };
  return typeof code === "number" && code >= 300 && code < 600 ? code : undefined;
}

/** A server that has only the older SSE transport turns the first POST down with one of these. */
export const isOlderServer = (error: unknown): boolean => [400, 404, 405].includes(statusOf(error) ?? 0);

/**
 * Servers move `/mcp` to `/mcp/` with any status, and behind a reverse proxy they get their own scheme or port wrong.
 * So only the path is taken from such a redirect. The SDK follows others, as long as the headers stay with their origin.
 */
function followingSlash(env: ProxyVariables): FetchLike {
  const send: FetchLike = (url, init) =>
    networkFetch(env)(url, init).catch((error) => {
      init?.signal?.throwIfAborted();
      throw new Error(reasonOfFailure(error), { cause: error });
    });
  return async (url, init) => {
    const response = await send(url, { ...init, redirect: "manual" });
    const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
    const target = new URL(url);
    const path = location && URL.parse(location, target.href)?.pathname;
    if (!path || (path !== `${target.pathname}/` && `${path}/` !== target.pathname)) return response;
    await response.body?.cancel();
    target.pathname = path;
    return send(target, { ...init, redirect: "manual" });
  };
}

/** The SDK's own transport would start a process that outlives ours when ours is killed. */
export function stdioTransport(program: Program): Transport {
  const transport: Transport = {
    async start() {
      createInterface({ input: program.stdout }).on("line", (line) => {
        try {
          transport.onmessage?.(JSON.parse(line));
        } catch (error) {
          transport.onerror?.(error as Error);
        }
      });
      program.ended.then(() => transport.onclose?.());
    },
    send: async (message) => void program.stdin.write(`${JSON.stringify(message)}\n`),
    close: program.stop,
  };
  return transport;
}
