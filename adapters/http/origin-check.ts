import type { IncomingMessage } from "node:http";
import { type Problem, problem } from "./problem.js";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/**
 * Refuses a request for a name that is not ours, as DNS rebinding sends, and one from another site's page.
 * The Host's port is free, since a tunnel or a container changes it. The Origin's is not: another port is another site.
 */
export function checkOrigin(
  { headers, socket }: IncomingMessage,
  settings: { host: string; allowedHosts: string[] },
): Problem | undefined {
  const host = headers.host?.toLowerCase() ?? "";
  const name = host.replace(/:\d+$/, "");
  const allowed = settings.allowedHosts.map((entry) => entry.toLowerCase());
  const own = [settings.host.toLowerCase(), socket.localAddress?.replace(/^::ffff:/, "")];
  const isOurs = LOOPBACK.includes(name) || own.includes(name.replace(/^\[(.*)\]$/, "$1"));
  if (!isOurs && !allowed.includes(name) && !allowed.includes(host)) {
    const fix = 'If it is your proxy\'s, add it to "http.allowedHosts" in cuegate.yaml.';
    return problem("foreign-host", `This server does not answer to the host "${name.slice(0, 255)}". ${fix}`);
  }
  if (headers.origin === undefined) return undefined;
  const from = /^https?:\/\/(.+)$/.exec(headers.origin.toLowerCase())?.[1] ?? "";
  if (from === host || allowed.includes(from)) return undefined;
  return problem("foreign-origin", "A page of another site may not call this server.");
}
