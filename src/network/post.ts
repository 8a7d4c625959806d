import { STATUS_CODES } from "node:http";
import { pipeline, type Readable } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { sharedDispatcher } from "./fetch.js";
import { keepingKeys } from "./keep-keys.js";
import { basicLogin } from "./login.js";
import type { ProxyVariables } from "./proxies.js";
import { loadUndici } from "./undici.js";

/** As many as `fetch` follows. */
const MAX_REDIRECTIONS = 20;

/** The part of a `Response` that a reader of its bytes needs. */
export interface Reply extends Pick<Response, "ok" | "status" | "statusText"> {
  headers: Iterable<[string, string]>;
  /** Leaving a loop over it early closes the connection. */
  body: AsyncIterable<Uint8Array> | null;
}

interface Posted {
  headers: Record<string, string>;
  body: string;
  signal?: AbortSignal | null;
}

/**
 * Posts to an address that the operator configured, and fails as `networkFetch` does. It is for a caller that makes its
 * own `Response` of the reply: the web streams of `fetch` would cost a fifth of an agent's round, and be thrown away.
 */
export async function post(url: string, { headers, body, signal }: Posted, env: ProxyVariables): Promise<Reply> {
  const { interceptors } = await loadUndici();
  const dispatcher = keepingKeys(await sharedDispatcher(env)).compose(
    interceptors.redirect({ maxRedirections: MAX_REDIRECTIONS }),
  );
  const target = new URL(url);
  const login = basicLogin(target);
  const failure = (message: string, cause: unknown): unknown => signal?.reason ?? new TypeError(message, { cause });
  const reply = await dispatcher
    .request({
      origin: target.origin,
      path: target.pathname + target.search,
      method: "POST",
      headers: { accept: "*/*", ...headers, ...(login && { authorization: login }), "accept-encoding": "identity" },
      body,
      signal,
    })
    .catch((error) => Promise.reject(failure("fetch failed", error)));

  // An error that comes before the first read would end the process. The reader still gets it.
  reply.body.on("error", () => {});
  async function* chunks(): AsyncIterable<Uint8Array> {
    try {
      yield* decompressed(reply.body, String(reply.headers["content-encoding"]));
    } catch (error) {
      throw failure("terminated", error);
    }
  }

  const status = reply.statusCode;
  return {
    ok: status < 300,
    status,
    statusText: STATUS_CODES[status] ?? "",
    headers: Object.entries(reply.headers).map(([name, value]) => [name, String(value)]),
    body: chunks(),
  };
}

/** Some gateways compress whatever was asked for. An error of either stream reaches the reader of the last. */
function decompressed(body: Readable, encoding: string): Readable {
  if (!/^(gzip|deflate|br)$/i.test(encoding)) return body;
  return pipeline(body, /br/i.test(encoding) ? createBrotliDecompress() : createUnzip(), () => {});
}
