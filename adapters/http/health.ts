import type { IncomingMessage, ServerResponse } from "node:http";
import { checkOrigin } from "./origin-check.js";
import type { Site } from "./site.js";

export const HEALTH_PATH = "/healthz";
export const HEALTHY = { status: "ok" } as const;

/** Answers a supervisor's probe, which is all that many bots are ever asked. False for any other request. */
export function answerProbe({ signIn }: Site, request: IncomingMessage, response: ServerResponse): boolean {
  if (request.method !== "GET" || request.url !== HEALTH_PATH || checkOrigin(request, signIn.settings())) return false;
  response.writeHead(200, {
    "Content-Type": "application/json",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
  });
  response.end(JSON.stringify(HEALTHY));
  return true;
}
