import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { concealedJson } from "./conceal.js";
import { failure, isProblem, type Problem, problem, STATUSES } from "./problem.js";
import { checkProvenance } from "./provenance.js";
import type { Router, Site } from "./site.js";
import { receiveWebhook } from "./webhook.js";

const MAX_BODY_BYTES = 1024 * 1024;
/** Far deeper JSON parses, and then overflows the stack of whatever walks it. */
const MAX_DEPTH = 100;
const WEBHOOK_PATH = /^\/hooks\/([^/]+)\/?$/;

const EVERY_REPLY = Object.entries({
  "Cache-Control": "no-store",
  "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
});

/**
 * Makes the checks that hold for every request, and answers health probes and webhooks itself.
 * A bot that gets nothing else never loads the router, and so stays small.
 */
export function frontDoor(site: Site): RequestListener {
  let router: Promise<Router> | undefined;

  async function admit(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const foreign = checkProvenance(request, site.access.settings());
    if (foreign) return send(response, foreign);
    const body = await readBody(request);
    if (!body) return send(response, problem("too-large", "The request body is over the limit of 1 MiB."));
    if (isTooDeep(body))
      return send(response, problem("malformed", `The body is nested over ${MAX_DEPTH} levels deep.`));

    const path = request.url?.split("?")[0] ?? "";
    if (path === "/healthz" && (request.method === "GET" || request.method === "HEAD")) {
      return send(response, { status: 200, body: { status: "ok" } });
    }
    const [, workflow] = WEBHOOK_PATH.exec(path) ?? [];
    if (workflow !== undefined) {
      if (request.method === "POST") return send(response, await receiveWebhook(site.app, workflow, request, body));
      response.setHeader("Allow", "POST");
      return send(response, problem("wrong-method", "A webhook is called with POST."));
    }
    router ??= import("./router.js").then(({ createRouter }) => createRouter(site));
    await (await router)(request, response, body);
  }

  function send(response: ServerResponse, reply: Problem | { status: number; body: object }): void {
    const { status, body } = isProblem(reply) ? { status: STATUSES[reply.refused], body: reply } : reply;
    response.statusCode = status;
    response.setHeader("Content-Type", "application/json");
    response.end(concealedJson(body, site.access.secrets()));
  }

  return (request, response) => {
    for (const [name, value] of EVERY_REPLY) response.setHeader(name, value);
    response.on("finish", () =>
      site.replies.set(response.statusCode, (site.replies.get(response.statusCode) ?? 0) + 1),
    );
    admit(request, response).catch((error) => {
      if (response.headersSent || request.readableAborted) response.destroy();
      else send(response, failure(site, error));
    });
  };
}

/** Gives up as soon as the limit is known to be passed. The rest is discarded, so that the client gets to read why. */
function readBody(request: IncomingMessage): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    if (Number(request.headers["content-length"]) > MAX_BODY_BYTES) return resolve(undefined);
    const chunks: Buffer[] = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_BODY_BYTES) resolve(undefined);
      else chunks.push(chunk);
    });
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("error", reject);
  });
}

function isTooDeep(json: Buffer): boolean {
  let depth = 0;
  let isInString = false;
  for (let at = 0; at < json.length && depth <= MAX_DEPTH; at++) {
    const mark = String.fromCharCode(json[at] ?? 0);
    if (mark === '"') isInString = !isInString;
    else if (isInString) at += Number(mark === "\\");
    else if (mark === "[" || mark === "{") depth++;
    else if (mark === "]" || mark === "}") depth--;
  }
  return depth > MAX_DEPTH;
}
