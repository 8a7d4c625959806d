import { Agent } from "node:http";
import { type ProxyVariables, proxyFor } from "./proxies.js";
import { openSocket } from "./sockets.js";

/** Shorter than servers keep a quiet connection, so that no request is written to one that is closing. */
const IDLE_MS = 4000;

/** For a client that takes an `http.Agent`. It follows the proxy variables, to any host of the same scheme as `like`. */
export function networkAgent(like: URL, env: () => ProxyVariables, onFailure?: (error: Error) => void): Agent {
  const { protocol } = like;
  const agent = new Agent({ keepAlive: true, timeout: IDLE_MS });
  agent.createConnection = ({ host, port }, done) => {
    const target = new URL(`${protocol}//${host?.includes(":") ? `[${host}]` : host}:${port}`);
    const open = async (): ReturnType<typeof openSocket> => openSocket(target, proxyFor(target, env()));
    open().then(
      (socket) => done?.(null, socket),
      (error: Error) => {
        onFailure?.(error);
        done?.(error, undefined as never);
      },
    );
    return undefined;
  };
  return Object.assign(agent, { protocol, defaultPort: protocol === "https:" ? 443 : 80 });
}
