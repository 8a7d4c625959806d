import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { createDispatcher, networkFetch, reasonOfFailure, send } from "./fetch.js";
import { isHarmlessHeader } from "./keep-keys.js";
import { withLoginAsHeader } from "./login.js";
import { hostOf, type ProxyVariables, proxyFor } from "./proxies.js";
import { openSocket } from "./sockets.js";

const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

export interface Guard {
  env: ProxyVariables;
  /** An origin that the workflow's author wrote out. It alone may be private. */
  trustedOrigin?: string;
  resolve?: (host: string) => Promise<LookupAddress[]>;
}

/**
 * The `fetch` for an address that a model or a stranger chose. It reaches public addresses only, also after a redirect
 * and behind a proxy, and its errors say why not. A body must be one that can be sent twice, such as text or bytes.
 */
export async function publicFetch(url: string | URL, init: RequestInit, guard: Guard): Promise<Response> {
  if (!URL.canParse(String(url))) throw new Error(`"${url}" is not a URL. Begin it with https://.`);
  // Here, so that the login follows a redirect as far as any other key does.
  const first = withLoginAsHeader(url, init);
  let target = new URL(first.url);
  let request = first.init;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await sendOnce(target, { ...request, redirect: "manual" }, guard);
    const location = REDIRECTS.has(response.status) && response.headers.get("location");
    if (!location) return response;
    await response.body?.cancel();
    const next = new URL(location, target);
    request = redirected(request, response.status, target, next);
    target = next;
  }
  throw new Error(`There were more than ${MAX_REDIRECTS} redirects.`);
}

export function isPublic(address: string): boolean {
  const parsed = ipaddr.process(address);
  // Only 2000::/3 is handed out on the internet; the rest of IPv6 includes ways to spell a private IPv4 address.
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(ipaddr.parse("2000::"), 3));
}

async function sendOnce(target: URL, init: RequestInit, guard: Guard): Promise<Response> {
  if (!/^https?:$/.test(target.protocol)) throw new Error("Only http and https URLs can be fetched.");
  const explain = (error: unknown): never => {
    init.signal?.throwIfAborted();
    throw new Error(`${target.host} could not be reached: ${reasonOfFailure(error)}`, { cause: error });
  };
  if (target.origin === guard.trustedOrigin) return networkFetch(guard.env)(target, init).catch(explain);
  const addresses = await publicAddresses(target, guard);
  // A proxy is given the checked address too. It might find the name on its own, private, network.
  const dispatcher = await createDispatcher(async () => openSocket(target, proxyFor(target, guard.env), addresses));
  try {
    return await send(target, init, dispatcher).catch(explain);
  } finally {
    // This waits until the body has been read or cancelled.
    dispatcher.close().catch(() => {});
  }
}

async function publicAddresses(target: URL, { env, resolve = resolveName }: Guard): Promise<LookupAddress[]> {
  const host = hostOf(target);
  const family = isIP(host);
  const addresses = family ? [{ address: host, family }] : await resolve(host).catch(() => []);
  if (addresses.length === 0) {
    const why = proxyFor(target, env) ? " Behind a proxy too it must resolve here, to show that it is public." : "";
    throw new Error(`The name ${host} was not found.${why}`);
  }
  if (addresses.every(({ address }) => isPublic(address))) return addresses;
  throw new Error(`${host} is not a public address, so it cannot be fetched.`);
}

const resolveName = (host: string): Promise<LookupAddress[]> => lookup(host, { all: true });

function redirected(request: RequestInit, status: number, from: URL, to: URL): RequestInit {
  const method = request.method?.toUpperCase() ?? "GET";
  // The server has not carried the POST out, and the GET that browsers send next would succeed in its place.
  const isUpgrade =
    status === 302 &&
    from.protocol === "http:" &&
    to.protocol === "https:" &&
    to.hostname === from.hostname &&
    to.pathname === from.pathname;
  if (method === "POST" && (status === 301 || isUpgrade))
    throw new Error(
      `The address has moved to ${to.origin}${to.pathname}, which is not sent the POST. Use that address.`,
    );
  const becomesGet = status === 303 ? method !== "HEAD" : status < 303 && method === "POST";
  const next = becomesGet ? { ...request, method: "GET", body: undefined } : request;
  if (to.origin === from.origin) return next;
  if (next.body)
    throw new Error(`${from.host} redirects to ${to.origin}, which is not sent the body. Use that address.`);
  return { ...next, headers: [...new Headers(next.headers)].filter(([name]) => isHarmlessHeader(name)) };
}
