import type { LookupAddress } from "node:dns";
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { connect, isIP, type LookupFunction, type Socket } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import { connect as connectTls } from "node:tls";
import { messageOf } from "../system/log.js";
import { basicLogin } from "./login.js";
import { hostOf, isSecure, isSocks, ProxyError, type ProxyServer, portOf } from "./proxies.js";

const CONNECT_SECONDS = 30;
/** Node gives each address 250 ms, so a slower link would drop its one working address for one that has no route. */
const ADDRESS_ATTEMPT_MS = 2500;
/** Probes find a connection that died in silence, and keep a router from forgetting one on which a model is thinking. */
const KEEP_ALIVE_MS = 30_000;

/**
 * Connects to a URL's server, through the proxy if there is one, with TLS if the URL asks for it. With `addresses`, it
 * connects to one of those, whatever the name means by now, here or to the proxy.
 */
export async function openSocket(target: URL, proxy?: ProxyServer, addresses?: LookupAddress[]): Promise<Socket> {
  // Not every proxy has IPv6.
  const pinned = addresses?.find(({ family }) => family === 4) ?? addresses?.[0];
  const socket = proxy
    ? await openTunnel(proxy, pinned?.address ?? hostOf(target), portOf(target))
    : await openTcp(target, addresses);
  return isSecure(target) ? startTls(socket, hostOf(target)) : socket;
}

export async function openProxy(proxy: ProxyServer): Promise<Socket> {
  try {
    return await openSocket(proxy.url);
  } catch (error) {
    const cause = causeOf(error);
    const fix = /^(ERR_SSL|EPROTO)/.test(cause)
      ? `Most proxies speak plain HTTP: begin ${proxy.variable} with http://.`
      : `Start it, or correct or unset ${proxy.variable} in the environment or .env.`;
    throw new ProxyError(`${describe(proxy)} cannot be reached (${cause})`, fix);
  }
}

export function proxyHeaders({ url }: ProxyServer): Record<string, string> {
  const login = basicLogin(url);
  return login ? { "proxy-authorization": login } : {};
}

export function loginRefused(proxy: ProxyServer): ProxyError {
  return new ProxyError(
    `${describe(proxy)} ${proxy.url.username ? "refused the user name or password" : "wants a user name and password"}`,
    `Write ${proxy.variable} as ${proxy.url.protocol}//USER:PASSWORD@${proxy.url.host}, with signs such as # percent-encoded.`,
  );
}

function openTcp(target: URL, addresses?: LookupAddress[]): Promise<Socket> {
  const lookup: LookupFunction | undefined = addresses && ((_host, _options, done) => done(null, addresses));
  const socket = connect({
    host: hostOf(target),
    port: portOf(target),
    lookup,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: ADDRESS_ATTEMPT_MS,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: KEEP_ALIVE_MS,
  });
  return inTime(socket, once(socket, "connect"));
}

function startTls(socket: Socket, host: string): Promise<Socket> {
  const secure = connectTls({ socket, host, servername: isIP(host) ? undefined : host, ALPNProtocols: ["http/1.1"] });
  return inTime(secure, once(secure, "secureConnect"));
}

async function openTunnel(proxy: ProxyServer, host: string, port: number): Promise<Socket> {
  const socket = await openProxy(proxy);
  const handshake = isSocks(proxy.url) ? askSocksProxy : askHttpProxy;
  try {
    return await inTime(socket, handshake(socket, proxy, host, port));
  } catch (error) {
    if (error instanceof ProxyError) throw error;
    const other = isSocks(proxy.url) ? "an HTTP proxy is written http://" : "a SOCKS proxy is written socks5://";
    throw new ProxyError(
      `${describe(proxy)} did not answer as a proxy does (${causeOf(error)})`,
      `Check the port and scheme in ${proxy.variable}: ${other}HOST:PORT.`,
    );
  }
}

async function askHttpProxy(socket: Socket, proxy: ProxyServer, host: string, port: number): Promise<void> {
  const authority = `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
  const headers = { host: authority, connection: "keep-alive", ...proxyHeaders(proxy) };
  const asking = request({ method: "CONNECT", path: authority, headers, createConnection: () => socket }).end();
  const [{ statusCode = 0, statusMessage }] = (await once(asking, "connect")) as [IncomingMessage];
  if (statusCode === 407) throw loginRefused(proxy);
  if (statusCode >= 300) throw targetRefused(proxy, authority, `${statusCode} ${statusMessage}`);
}

async function askSocksProxy(socket: Socket, proxy: ProxyServer, host: string, port: number): Promise<void> {
  const { SocksClient } = await import("socks");
  const { url } = proxy;
  const login = { userId: percentDecode(url.username), password: percentDecode(url.password) };
  await SocksClient.createConnection({
    command: "connect",
    existing_socket: socket,
    proxy: { type: 5, host: hostOf(url), port: portOf(url), ...login },
    destination: { host, port },
  }).catch((error: Error) => {
    if (/authentication/i.test(error.message)) throw loginRefused(proxy);
    const [, refusal] = /rejected connection - (.+)/.exec(error.message) ?? [];
    throw refusal ? targetRefused(proxy, `${host}:${port}`, refusal) : error;
  });
}

function targetRefused(proxy: ProxyServer, authority: string, answer: string): ProxyError {
  return new ProxyError(
    `${describe(proxy)} did not connect to ${authority} (${answer})`,
    "Check that address and the proxy's rules, or add the host to NO_PROXY.",
  );
}

/** Gives the socket once `step` is done, and destroys it if that fails or takes too long. */
async function inTime(socket: Socket, step: Promise<unknown>): Promise<Socket> {
  // An error between two owners of the socket would otherwise end the process. The next owner sees it closed.
  socket.on("error", () => {});
  const giveUp = (): void => {
    socket.destroy(Object.assign(new Error(`no connection in ${CONNECT_SECONDS} s`), { code: "ERR_CONNECT_TIMEOUT" }));
  };
  const timer = setTimeout(giveUp, CONNECT_SECONDS * 1000);
  try {
    await step;
    return socket;
  } catch (error) {
    socket.destroy();
    // When every address of a name fails, Node's own error has no message.
    throw error instanceof AggregateError ? error.errors[0] : error;
  } finally {
    clearTimeout(timer);
  }
}

const describe = ({ url, variable }: ProxyServer): string => `the proxy at ${url.host}, from ${variable},`;
const causeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? messageOf(error);
