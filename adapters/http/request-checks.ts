import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import type { Api, Env } from "./api.js";
import { checkOrigin } from "./origin-check.js";
import { type Problem, problem } from "./problem.js";
import { isOperator } from "./routes/session.js";

const MAX_MIB = 1;
/** Two attachments of the largest size, in Base64. */
const MAX_MIB_WITH_FILES = 68;
const TAKES_FILES = /^\/api\/(workflows\/[^/]+\/execute|runs\/[^/]+\/answers)$/;
/** Far deeper JSON parses, and then overflows the stack of whatever walks it. */
const MAX_DEPTH = 100;

/** For the hook log. These quote nothing of the request, so a flood of different ones is still one cause. */
const WEBHOOK_CAUSES: Partial<Record<Problem["refused"], string>> = {
  "foreign-host": 'its Host is not in "http.allowedHosts" in cuegate.yaml',
  "foreign-origin": "it came from a page of another site",
  "wrong-method": "it was not a POST",
  "too-large": "its body is over the limit of 1 MiB",
  malformed: `its body is nested over ${MAX_DEPTH} levels deep`,
};

/** Refuses a request before its route has read it. Nobody watches a webhook's answers, so that is logged too. */
export async function refuseEarly(api: Api, context: Context<Env>, refusal: Problem): Promise<Response> {
  const name = /^\/hooks\/([^/]+)\/?$/.exec(context.req.path)?.[1];
  const cause = WEBHOOK_CAUSES[refusal.refused];
  if (name && cause) await api.site.app.triggers.webhookRefused(name, cause);
  return api.refuse(context, refusal);
}

/** What holds for every request, signed in or not. A route that takes a body finds its bytes in `context.var.body`. */
export function checkEveryRequest(api: Api): void {
  const { hono, site } = api;
  hono.use(
    // TLS is a proxy's business. An artifact is framed by the console, and an opener policy would stop it from loading.
    secureHeaders({
      referrerPolicy: "same-origin",
      strictTransportSecurity: false,
      xFrameOptions: false,
      crossOriginOpenerPolicy: false,
    }),
    async (context, next) => {
      // The console and artifacts replace these two.
      context.header("Cache-Control", "no-store");
      context.header("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'");
      const foreign = checkOrigin(context.env.incoming, site.signIn.settings());
      return foreign ? refuseEarly(api, context, foreign) : next();
    },
  );
  hono.on(
    ["POST", "PUT", "DELETE"],
    "*",
    (context, next) => {
      // `bodyLimit` copies the request, and Node can copy only a Request of its own, not the server's stand-in for one.
      const { url, method, headers, body } = context.req.raw;
      context.req.raw = new Request(url, { method, headers, body, duplex: "half" });
      return next();
    },
    async (context, next) => {
      const mayAttach = TAKES_FILES.test(context.req.path) && (await isOperator(site.signIn, context));
      const mebibytes = mayAttach ? MAX_MIB_WITH_FILES : MAX_MIB;
      function onError(context: Context<Env>): Promise<Response> {
        // The rest is discarded, so that the client gets to read why.
        context.env.incoming.removeAllListeners("data").resume();
        return refuseEarly(
          api,
          context,
          problem("too-large", `The request body is over the limit of ${mebibytes} MiB.`),
        );
      }
      return bodyLimit({ maxSize: mebibytes * 1024 * 1024, onError })(context, next);
    },
    async (context, next) => {
      context.set("body", Buffer.from(await context.req.arrayBuffer()));
      if (!isTooDeep(context.var.body)) return next();
      return refuseEarly(api, context, problem("malformed", `The body is nested over ${MAX_DEPTH} levels deep.`));
    },
  );
}

/** Only attachments may take a body past the usual limit. */
export function tooMuchBesides(files: { base64: string }[] | undefined, body: Buffer): Problem | undefined {
  const rest = (files ?? []).reduce((left, { base64 }) => left - base64.length, body.length);
  if (rest <= MAX_MIB * 1024 * 1024) return undefined;
  return problem("too-large", `Without its attachments, the request body is over the limit of ${MAX_MIB} MiB.`);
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
