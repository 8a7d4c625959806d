import type { Socket } from "node:net";
import type { Dispatcher, RequestInit as UndiciInit } from "undici";
import { messageOf } from "../system/log.js";
import { headerList, keepingKeys } from "./keep-keys.js";
import { withLoginAsHeader } from "./login.js";
import { isSecure, isSocks, type ProxyServer, type ProxyVariables, proxyFor, proxySettingsOf } from "./proxies.js";
import { loginRefused, openProxy, openSocket, proxyHeaders } from "./sockets.js";
import { loadUndici } from "./undici.js";

export type Fetch = typeof globalThis.fetch;

const DROPPED = new Set(["ECONNRESET", "EPIPE", "UND_ERR_SOCKET"]);
const TRIES_WHEN_DROPPED = 3;

/** One pool of connections for each setting of the proxy variables. */
const dispatchers = new Map<string, Promise<Dispatcher>>();

/**
 * The `fetch` for every address that the operator configured. It follows the proxy variables of `env`, and sets no
 * limit on a slow answer: pass a signal. It fails as `fetch` does, with the reason in the error's `cause`.
 */
export function networkFetch(env: ProxyVariables): Fetch {
  return async (url, init) => send(url, init, keepingKeys(await sharedDispatcher(env)));
}

/** Why a request failed. `fetch` itself says only that it did. */
export function reasonOfFailure(error: unknown): string {
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  return isDropped(cause) ? "the connection was dropped" : messageOf(cause);
}

/** For a client that takes an undici dispatcher rather than a `fetch`. */
export function sharedDispatcher(env: ProxyVariables): Promise<Dispatcher> {
  const settings = proxySettingsOf(env);
  const dispatcher = dispatchers.get(settings) ?? routingDispatcher(env);
  dispatchers.set(settings, dispatcher);
  return dispatcher;
}

export async function createDispatcher(open: (origin: URL) => Promise<Socket>): Promise<Dispatcher> {
  const { Agent } = await loadUndici();
  return new Agent({
    headersTimeout: 0,
    bodyTimeout: 0,
    connect({ protocol, host }, done) {
      open(new URL(`${protocol}//${host}`)).then(
        (socket) => (socket.destroyed ? done(closedAtOnce(), null) : done(null, socket)),
        (error: Error) => done(error, null),
      );
    },
  });
}

/** A request that only reads is sent again when its connection drops before the answer. Any other may have acted. */
export async function send(
  url: Parameters<Fetch>[0],
  init: RequestInit | undefined,
  dispatcher: Dispatcher,
): Promise<Response> {
  const { fetch } = await loadUndici();
  const request = await portable(url, init);
  const onlyReads = /^(GET|HEAD)$/i.test(request.init.method ?? "GET");
  for (let tries = 1; ; tries++) {
    try {
      return (await fetch(request.url, { ...request.init, dispatcher })) as unknown as Response;
    } catch (error) {
      if (!onlyReads || tries === TRIES_WHEN_DROPPED || !isDropped((error as Error).cause)) throw error;
    }
  }
}

/** undici does not know Node's own `Request`, so one is taken apart. */
async function portable(url: Parameters<Fetch>[0], init?: RequestInit): Promise<{ url: string; init: UndiciInit }> {
  if (typeof url === "string" || url instanceof URL)
    return withLoginAsHeader(url, init ?? {}) as { url: string; init: UndiciInit };
  const request = new Request(url, init);
  const { method, headers, redirect, signal } = request;
  const body = request.body && (await request.arrayBuffer());
  return { url: request.url, init: { method, headers: [...headers], redirect, signal, body } };
}

/** Chooses the way for each request anew, as a redirect may lead to a host that goes another way. */
async function routingDispatcher(env: ProxyVariables): Promise<Dispatcher> {
  const agent = await createDispatcher(async (origin) => {
    const proxy = proxyFor(origin, env);
    return proxy && isForwarded(origin, proxy) ? openProxy(proxy) : openSocket(origin, proxy);
  });
  return agent.compose((dispatch) => (request, handler) => {
    const origin = new URL(request.origin ?? "");
    const proxy = proxyFor(origin, env);
    if (!proxy || !isForwarded(origin, proxy)) return dispatch(request, handler);
    const { onHeaders } = handler;
    // `fetch` would turn a 407 into an error with no message.
    handler.onHeaders = function (status, ...rest) {
      if (status === 407) throw loginRefused(proxy);
      return onHeaders?.call(this, status, ...rest) ?? true;
    };
    const headers = [...headerList(request), ...Object.entries(proxyHeaders(proxy)).flat()];
    return dispatch({ ...request, path: origin.origin + request.path, headers }, handler);
  });
}

/** Many HTTP proxies open tunnels to port 443 alone, so plain HTTP is handed to them request by request. */
const isForwarded = (origin: URL, proxy: ProxyServer): boolean => !isSecure(origin) && !isSocks(proxy.url);

const isDropped = (cause: unknown): boolean => DROPPED.has((cause as NodeJS.ErrnoException | undefined)?.code ?? "");
const closedAtOnce = (): Error => Object.assign(new Error("other side closed"), { code: "ECONNRESET" });
