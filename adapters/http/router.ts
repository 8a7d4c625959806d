import type { RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { packageVersion } from "../../src/system/package-root.js";
import { serveConsole } from "../console/serve.js";
import { Api } from "./api.js";
import { failure, problem } from "./problem.js";
import { checkEveryRequest } from "./request-checks.js";
import { artifactRoutes } from "./routes/artifacts.js";
import { authoringRoutes } from "./routes/authoring.js";
import { commandRoutes } from "./routes/commands.js";
import { eventRoutes } from "./routes/events.js";
import { knowledgeRoutes } from "./routes/knowledge.js";
import { healthRoutes, monitoringRoutes } from "./routes/monitoring.js";
import { personaRoutes } from "./routes/personas.js";
import { reportRoutes } from "./routes/reports.js";
import { runRoutes } from "./routes/runs.js";
import { scheduleRoutes } from "./routes/schedules.js";
import { requireSignIn, sessionRoutes } from "./routes/session.js";
import { streamRoutes } from "./routes/streams.js";
import { waitRoutes } from "./routes/waits.js";
import { webhookRoutes } from "./routes/webhooks.js";
import { workflowRoutes } from "./routes/workflows.js";
import type { Site } from "./site.js";

const METHODS = ["GET", "POST", "PUT", "DELETE"];

export function createRouter(site: Site): RequestListener {
  const api = new Api(site);
  const { hono } = api;
  checkEveryRequest(api);
  healthRoutes(api);
  webhookRoutes(api);
  hono.get("*", serveConsole(site.consoleFolder));
  hono.use(requireSignIn(api));
  for (const add of [
    workflowRoutes,
    authoringRoutes,
    commandRoutes,
    runRoutes,
    waitRoutes,
    reportRoutes,
    artifactRoutes,
    streamRoutes,
    personaRoutes,
    eventRoutes,
    scheduleRoutes,
    knowledgeRoutes,
    sessionRoutes,
    monitoringRoutes,
  ]) {
    add(api);
  }
  addOpenApi(api);
  hono.notFound((context) => {
    const { method, path } = context.req;
    const allowed = METHODS.filter((one) =>
      hono.router.match(one, path)[0].some(([[, route]]) => !route.path.endsWith("*")),
    );
    if (allowed.length > 0) {
      context.header("Allow", allowed.join(", "));
      return api.refuse(context, problem("wrong-method", `${path} takes ${allowed.join(" or ")}, not ${method}.`));
    }
    return api.refuse(context, problem("not-found", `There is no ${method} ${path}. /openapi.json lists the routes.`));
  });
  hono.onError((error, context) => api.refuse(context, failure(site, error)));

  // The agents' and platforms' libraries in this process need Node's own Request and Response.
  return getRequestListener(hono.fetch, { overrideGlobalObjects: false, autoCleanupIncoming: false });
}

function addOpenApi(api: Api): void {
  const { hono } = api;
  hono.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  api.route(
    { method: "get", path: "/openapi.json", summary: "This document", reply: "application/json" },
    ({ context }) => {
      const version = packageVersion;
      const info = { title: "Cuegate", version };
      return context.json(hono.getOpenAPI31Document({ openapi: "3.1.0", info, security: [{ token: [] }] }));
    },
  );
}
