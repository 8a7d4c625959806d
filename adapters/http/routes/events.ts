import { z } from "@hono/zod-openapi";
import type { Api } from "../api.js";
import { hookLogSchema, jsonSchema, limitSchema } from "../schemas.js";

const event = z.strictObject({
  name: z.string().regex(/^[^\s*]{1,200}$/, "an event's name is 1 to 200 characters, with no space or *"),
  payload: jsonSchema.optional(),
});

export function eventRoutes(api: Api): void {
  const { triggers } = api.site.app;

  api.route(
    {
      method: "post",
      path: "/api/events",
      summary: "Emit an event. The reply comes once it is stored",
      body: event,
      reply: z.object({ name: z.string() }),
      status: 202,
    },
    async ({ body: { name, payload }, context }) => {
      const key = context.req.header("Idempotency-Key");
      await triggers.emit(name, payload, {
        source: "http",
        key: key ? JSON.stringify(["http", name, key]) : undefined,
      });
      return { name };
    },
  );

  api.route(
    {
      method: "get",
      path: "/api/hooks",
      summary: "What hooks and schedules did, newest first, and problems in the hooks file",
      query: z.object({ limit: limitSchema(100) }),
      reply: hookLogSchema,
    },
    async ({ query }) => ({ diagnostics: triggers.diagnostics(), entries: await triggers.log(query.limit) }),
  );

  // The front door answers this one.
  api.describe({
    method: "post",
    path: "/hooks/{name}",
    summary: "Start a workflow by its webhook trigger, with that trigger's secret as a bearer token or a signature",
    body: jsonSchema,
    reply: z.object({ outcome: z.literal("started"), id: z.string(), workflow: z.string(), status: z.string() }),
    status: 202,
    otherwise: {
      description: "Nothing was started: a repeat, a ping, or conditions that do not hold",
      reply: z.object({
        outcome: z.enum(["duplicate", "ignored"]),
        id: z.string().optional(),
        message: z.string().optional(),
      }),
    },
    open: true,
  });
}
