import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { join } from "node:path";
import type { Cuegate } from "../../src/app/app-port.js";
import { SetupError } from "../../src/config/home.js";
import { checkHttpToken } from "../../src/config/weak-token.js";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { messageOf } from "../../src/system/log.js";
import { buildFolder } from "../../src/system/package-root.js";
import { answerProbe } from "./health.js";
import { SignIn } from "./sign-in.js";
import type { Site } from "./site.js";

/** Requests in flight get this long to finish. */
const CLOSING_GRACE_MS = 1000;
const ANY_ADDRESS = new Set(["0.0.0.0", "::"]);

export interface HttpServer {
  /** Without a closing slash. */
  url: string;
  /** A new link that signs one browser in to the console. */
  signInLink(): string;
  close(): Promise<void>;
}

/** Serves the API, the webhooks and the console at the config's `http` address. */
export async function serveHttp(app: Cuegate, consoleFolder = join(buildFolder, "console")): Promise<HttpServer> {
  const { http } = app.config;
  if (!http) throw new SetupError('HTTP is switched off. Remove "http: false" from cuegate.yaml to use it.');
  for (const { message, fix } of checkHttpToken(app.config)) app.log.warn({}, `${message}. ${fix}.`);
  const closing = new AbortController();
  const site: Site = {
    app,
    operator: app.operations.as(THE_OPERATOR),
    signIn: new SignIn(app, http),
    closing: closing.signal,
    consoleFolder,
    replies: new Map(),
  };
  // A bot that gets only probes never loads the routes, and so stays small.
  let listener: Promise<RequestListener> | undefined;
  const server = createServer(async (request, response) => {
    response.on("finish", () =>
      site.replies.set(response.statusCode, (site.replies.get(response.statusCode) ?? 0) + 1),
    );
    if (answerProbe(site, request, response)) return;
    listener ??= import("./router.js").then(({ createRouter }) => createRouter(site));
    (await listener)(request, response);
  });
  try {
    await once(server.listen(http.port, http.host), "listening");
  } catch (error) {
    throw new SetupError(whyNotListening(error as NodeJS.ErrnoException, http));
  }
  server.on("error", (error) => app.log.error({}, `the HTTP server failed: ${error.message}`));
  const host = ANY_ADDRESS.has(http.host) ? "127.0.0.1" : http.host;
  const url = `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  let closed: Promise<void> | undefined;
  return {
    url,
    // A fragment is never sent to a server, so neither a link preview nor a proxy's log sees the code.
    signInLink: () => `${url}/#/sign-in/${site.signIn.newCode()}`,
    close() {
      closing.abort();
      closed ??= shutDown(server);
      return closed;
    },
  };
}

async function shutDown(server: Server): Promise<void> {
  const deadline = setTimeout(() => server.closeAllConnections(), CLOSING_GRACE_MS);
  const sweep = setInterval(() => server.closeIdleConnections(), 10);
  await new Promise((resolve) => server.close(resolve));
  clearTimeout(deadline);
  clearInterval(sweep);
}

function whyNotListening(error: NodeJS.ErrnoException, { host, port }: { host: string; port: number }): string {
  const otherPort = 'Set another port in cuegate.yaml ("http: { port: 0 }" picks a free one), or "http: false".';
  if (error.code === "EADDRINUSE") {
    return `Port ${port} on ${host} is already in use, perhaps by another Cuegate. ${otherPort}`;
  }
  if (error.code === "EACCES") return `This user may not listen on port ${port}. ${otherPort}`;
  return `Cannot listen on ${host} (${messageOf(error)}). Set "http.host" in cuegate.yaml to an address of this machine.`;
}
