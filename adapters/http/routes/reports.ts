import { z } from "@hono/zod-openapi";
import type { Api } from "../api.js";
import { problem } from "../problem.js";
import { personSchema, prunedRunSchema, usageReportSchema } from "../report-schemas.js";

const DAY_MS = 24 * 60 * 60_000;

/** What is known across runs: what they used, who may act, and who decided. */
export function reportRoutes(api: Api): void {
  const { admin } = api.site.operator;
  const method = "get";

  api.route(
    {
      method,
      path: "/api/usage",
      summary: "Runs, failures, time, tokens and cost, by day in UTC",
      query: z.object({ days: z.coerce.number().int().min(1).max(3660).default(30) }),
      reply: usageReportSchema,
    },
    ({ query }) => admin.usage(Date.now() - (query.days - 1) * DAY_MS),
  );

  api.route({ method, path: "/api/people", summary: "Who may use the bot", reply: z.array(personSchema) }, () =>
    admin.people(),
  );

  api.route(
    {
      method: "delete",
      path: "/api/people/{id}/pairing",
      summary: "Withdraw a pairing",
      reply: z.object({ unpaired: z.string() }),
    },
    async ({ params: { id } }) =>
      (await admin.unpair(id)) ? { unpaired: id } : problem("not-found", `${id} has not paired.`),
  );

  api.route(
    {
      method,
      path: "/api/pruned-runs/{id}",
      summary: "Who decided what in a run that has left the history",
      reply: prunedRunSchema,
    },
    async ({ params: { id } }) => (await admin.prunedRun(id)) ?? problem("not-found", `Nothing is kept of "${id}".`),
  );
}
