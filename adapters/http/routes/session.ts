import { z } from "@hono/zod-openapi";
import type { Context, MiddlewareHandler } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { TOKEN_FILE } from "../../../src/config/home.js";
import type { Api, Env } from "../api.js";
import { problem } from "../problem.js";
import { SESSION_MS, type SignIn } from "../sign-in.js";

const path = "/api/session";
const reply = z.object({ language: z.enum(["en", "zh"]) });

/** A browser shares cookies among a host's ports, and two homes may be served side by side. */
const cookieName = (context: Context<Env>): string => `cuegate-${context.env.incoming.socket.localPort}`;

/** Whether a request comes from the token's holder or a signed-in browser. */
export async function isOperator(signIn: SignIn, context: Context<Env>): Promise<boolean> {
  const { req: request } = context;
  const [, token] = /^Bearer +(.+)$/i.exec(request.header("Authorization") ?? "") ?? [];
  if (token !== undefined) return signIn.isToken(token);
  // A link or an image on another site's page has no Origin, and one on another port still gets the cookie.
  const isOwnPage = ["same-origin", "none"].includes(request.header("Sec-Fetch-Site") ?? "none");
  const session = isOwnPage ? getCookie(context, cookieName(context)) : undefined;
  return session !== undefined && signIn.isSession(session);
}

/** Lets through the operator, and a request to sign in. */
export function requireSignIn(api: Api): MiddlewareHandler<Env> {
  return async (context, next) => {
    const isSigningIn = context.req.method === "POST" && context.req.path === path;
    if (isSigningIn || (await isOperator(api.site.signIn, context))) return next();
    context.header("WWW-Authenticate", 'Bearer realm="cuegate"');
    const where = `It is "http.token" in cuegate.yaml, or else in the home's file "${TOKEN_FILE}".`;
    return api.refuse(context, problem("unauthorised", `Send the token as "Authorization: Bearer TOKEN". ${where}`));
  };
}

export function sessionRoutes(api: Api): void {
  const { app, signIn } = api.site;
  const settings = () => ({ language: app.config.language });

  api.route({ method: "get", path, summary: "The console's settings", reply }, settings);

  api.route(
    {
      method: "post",
      path,
      summary: "Trade a sign-in link's code, or the token, for a cookie",
      body: z.strictObject({ code: z.string() }),
      reply,
      open: true,
    },
    async ({ body, context }) => {
      const session = await signIn.openSession(body.code);
      if (!session) return problem("unauthorised", "That is neither the token nor an unused sign-in code.");
      const secure = context.req.header("Origin")?.startsWith("https:");
      const maxAge = SESSION_MS / 1000;
      setCookie(context, cookieName(context), session, { httpOnly: true, sameSite: "Strict", secure, maxAge });
      return settings();
    },
  );

  api.route({ method: "delete", path, summary: "Sign this browser out", reply }, async ({ context }) => {
    const session = deleteCookie(context, cookieName(context));
    if (session) await signIn.signOut(session);
    return settings();
  });
}
