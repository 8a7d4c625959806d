import { BlockList, isIP } from "node:net";

/** The process's environment over the home's `.env`, as in `config.env`. */
export type ProxyVariables = Readonly<Record<string, string | undefined>>;

export interface ProxyServer {
  /** The variable that names it. */
  variable: string;
  url: URL;
}

const SCHEMES = ["http:", "https:", "socks:", "socks5:", "socks5h:"];
const NAMES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"];
const LOOPBACK = ["localhost", "127.0.0.0/8", "::1", "0.0.0.0"];

/** The request never left for its server. The message has the cause and the fix, and never the proxy's password. */
export class ProxyError extends Error {
  readonly code = "ERR_PROXY";

  constructor(
    readonly reason: string,
    readonly fix: string,
  ) {
    super(`${reason}. ${fix}`);
  }
}

/** The proxy's failure, however deeply a client library wrapped it. */
export function proxyErrorIn(error: unknown): ProxyError | undefined {
  if (error instanceof ProxyError) return error;
  return error instanceof Error ? proxyErrorIn(error.cause ?? ("error" in error && error.error)) : undefined;
}

/** Equal for two environments that send everything the same way. */
export function proxySettingsOf(env: ProxyVariables): string {
  return JSON.stringify(NAMES.map((name) => readVariable(env, name)));
}

/** Undefined when the target is reached directly. Throws a `ProxyError` when the variable holds no proxy's address. */
export function proxyFor(target: URL, env: ProxyVariables): ProxyServer | undefined {
  const setting = readVariable(env, isSecure(target) ? "HTTPS_PROXY" : "HTTP_PROXY") ?? readVariable(env, "ALL_PROXY");
  if (!setting) return undefined;
  const exceptions = readVariable(env, "NO_PROXY")?.value.split(/[\s,;]+/) ?? [];
  if (isLoopback(target) || exceptions.some((entry) => covers(entry.toLowerCase(), target))) return undefined;
  const { variable, value } = setting;
  const url = URL.parse(value.includes("://") ? value : `http://${value}`);
  if (url?.hostname && SCHEMES.includes(url.protocol)) return { variable, url };
  throw new ProxyError(
    `${variable} is not the address of a proxy`,
    "Write it as http://HOST:PORT or socks5://HOST:PORT, in the environment or .env.",
  );
}

export const isLoopback = (target: URL): boolean => LOOPBACK.some((entry) => covers(entry, target));
export const isSecure = ({ protocol }: URL): boolean => protocol === "https:" || protocol === "wss:";
export const isSocks = ({ protocol }: URL): boolean => protocol.startsWith("socks");
/** An IPv6 address loses its brackets. */
export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, "");

export function portOf(url: URL): number {
  if (url.port) return Number(url.port);
  if (isSocks(url)) return 1080;
  return isSecure(url) ? 443 : 80;
}

/** The lower-case name wins, as in curl. */
function readVariable(env: ProxyVariables, name: string): { variable: string; value: string } | undefined {
  for (const variable of [name.toLowerCase(), name]) {
    const value = env[variable]?.trim();
    if (value) return { variable, value };
  }
  return undefined;
}

/** An entry is `*`, a domain with those below it, an address or a CIDR range. A domain or address may have a port. */
function covers(entry: string, target: URL): boolean {
  if (entry === "*") return true;
  const [, name = entry, port] = /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (port && Number(port) !== portOf(target)) return false;
  const host = hostOf(target).replace(/\.$/, "");
  const [address = "", prefix] = name.split("/");
  if (!isIP(address)) {
    const domain = name.replace(/^\*?\./, "");
    return domain !== "" && (host === domain || host.endsWith(`.${domain}`));
  }
  const longest = isIP(address) === 4 ? 32 : 128;
  const bits = prefix ? Number(prefix) : longest;
  if (!isIP(host) || !Number.isInteger(bits) || bits < 0 || bits > longest) return false;
  const range = new BlockList();
  range.addSubnet(address, bits, familyOf(address));
  return range.check(host, familyOf(host));
}

const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 4 ? "ipv4" : "ipv6");
