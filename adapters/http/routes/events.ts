import { z } from "@hono/zod-openapi";
import { EVENT_NAME, EVENT_NAME_RULE } from "../../../src/triggers/event.js";
import type { Api } from "../api.js";
import { hookLogSchema, jsonSchema, limitSchema, offsetSchema } from "../schemas.js";

const WHOLE_LOG = 10_000;

const event = z.strictObject({
  name: z.string().regex(EVENT_NAME, EVENT_NAME_RULE).openapi({ pattern: undefined, description: EVENT_NAME_RULE }),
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
      query: z.object({
        outcome: hookLogSchema.shape.entries.element.shape.outcome.optional(),
        text: z.string().optional().openapi({ description: "In its hook, event, detail or run" }),
        offset: offsetSchema,
        limit: limitSchema(100),
      }),
      reply: hookLogSchema,
    },
    async ({ query: { outcome, text = "", offset, limit } }) => {
      // The log is trimmed to about a thousand entries.
      const all = await api.site.operator.admin.hookLog(WHOLE_LOG);
      const found = all.filter(
        (entry) =>
          (outcome === undefined || entry.outcome === outcome) &&
          [entry.hook, entry.event, entry.detail, entry.run].join(" ").toLowerCase().includes(text.toLowerCase()),
      );
      return { diagnostics: triggers.diagnostics(), total: found.length, entries: found.slice(offset, offset + limit) };
    },
  );
}
