import { z } from "@hono/zod-openapi";
import type { Run } from "../../../src/core/state.js";
import { unknownRun } from "../../../src/engine/refusal.js";
import { gateJson, runJson } from "../../../src/operations/run-json.js";
import type { Api } from "../api.js";
import { graphOf } from "../graph.js";
import { isOpenHolder, withInnerWaits } from "../inner-waits.js";
import {
  activitySchema,
  attemptSchema,
  deliverySchema,
  gateViewSchema,
  graphSchema,
  innerStepsSchema,
  limitSchema,
  offsetSchema,
  runSchema,
  runStatusSchema,
  runSummarySchema,
  stepSchema,
  stepStatusSchema,
} from "../schemas.js";

const COMMITS_AT_ONCE = 500;

const listQuery = z.object({
  workflow: z.string().optional(),
  status: z
    .string()
    .transform((list) => list.split(","))
    .pipe(z.array(runStatusSchema))
    .optional()
    .openapi({ description: "One status, or several with commas between them" }),
  text: z.string().max(500).optional().openapi({ description: "Words in its id, starter, inputs or message" }),
  since: z.coerce.number().int().optional().openapi({ description: "Started at or after, in milliseconds since 1970" }),
  until: z.coerce.number().int().optional().openapi({ description: "Started before" }),
  before: z.string().optional().openapi({ description: "The id of the last run on the page before" }),
  limit: limitSchema(50),
});

const innerQuery = z.object({
  under: z.string().openapi({ description: "The key of a map or a child workflow" }),
  status: stepStatusSchema.optional(),
  offset: offsetSchema,
  limit: limitSchema(50),
});

/** Everything that can be read about runs. */
export function runRoutes(api: Api): void {
  const { operator } = api.site;
  const method = "get";

  api.route(
    { method, path: "/api/runs", summary: "Runs, newest first", query: listQuery, reply: z.array(runSummarySchema) },
    async ({ query: { status, ...query } }) => {
      // An empty page would pass for the end of the list.
      if (query.before !== undefined && !(await operator.run(query.before))) return unknownRun(query.before);
      return (await operator.runs({ ...query, statuses: status })).map(summaryOf);
    },
  );

  const detail = z.enum(["outline"]).optional().openapi({ description: "Leaves out failures, to spare a large map" });
  api.route(
    { method, path: "/api/runs/{id}", summary: "One run", query: z.object({ detail }), reply: runSchema },
    async ({ params: { id }, query }) => {
      const run = await operator.view(id, query.detail);
      return run ? { ...runJson(run), steps: await withInnerWaits(operator, run, run.steps) } : unknownRun(id);
    },
  );

  api.route(
    { method, path: "/api/runs/{id}/graph", summary: "The graph that a run started with", reply: graphSchema },
    async ({ params: { id } }) => {
      const plan = await operator.plan(id);
      return plan ? graphOf(plan) : unknownRun(id);
    },
  );

  api.route(
    {
      method,
      path: "/api/runs/{id}/steps",
      summary: "The steps inside a map or a child workflow",
      query: innerQuery,
      reply: innerStepsSchema,
    },
    async ({ params: { id }, query }) => {
      const page = await operator.innerSteps(id, query);
      if (!page) return unknownRun(id);
      const run = page.steps.some(isOpenHolder) && (await operator.view(id, "outline"));
      return run ? { ...page, steps: await withInnerWaits(operator, run, page.steps) } : page;
    },
  );

  api.route(
    {
      method,
      path: "/api/runs/{id}/attempts",
      summary: "Past tries and rounds of steps, with the prompts that were sent",
      query: z.object({ step: z.string().optional().openapi({ description: "A step's key" }) }),
      reply: z.array(attemptSchema),
    },
    async ({ params: { id }, query: { step } }) => (await operator.attempts(id, step)) ?? unknownRun(id),
  );

  api.route(
    {
      method,
      path: "/api/runs/{id}/tries",
      summary: "Past tries of the steps outside maps and child workflows, without prompts or results",
      reply: z.array(stepSchema),
    },
    async ({ params: { id } }) =>
      (await operator.attempts(id))
        ?.filter(({ state }) => state.key === state.id)
        .map(({ state: { result, outputs, observation, ...brief } }) => ({ ...brief, previous: undefined })) ??
      unknownRun(id),
  );

  api.route(
    {
      method,
      path: "/api/runs/{id}/milestones",
      summary: "From the log: each status that the run has had, and what people told its agents",
      reply: z.array(activitySchema),
    },
    async ({ params: { id } }) => {
      const found: z.output<typeof activitySchema>[] = [];
      for (let after: number | undefined = 0; after !== undefined; ) {
        const page = await operator.activity(id, after, COMMITS_AT_ONCE);
        if (!page) return unknownRun(id);
        found.push(...page.filter(({ type }) => type === "run" || type === "told" || type === "unheard"));
        after = page.at(-1)?.seq;
      }
      return found;
    },
  );

  const gates = z.array(gateViewSchema);
  api.route(
    { method, path: "/api/runs/{id}/gates", summary: "Every round of a run's gates, oldest first", reply: gates },
    async ({ params: { id } }) =>
      (await operator.run(id)) ? (await operator.gates({ run: id })).map(gateJson) : unknownRun(id),
  );

  api.route(
    {
      method,
      path: "/api/gates",
      summary: "Open gates, oldest first",
      query: z.object({ limit: limitSchema(100) }),
      reply: gates,
    },
    async ({ query }) => (await operator.gates(query)).map(gateJson),
  );

  api.route(
    { method, path: "/api/runs/{id}/deliveries", summary: "A run's chat messages", reply: z.array(deliverySchema) },
    async ({ params: { id: run } }) =>
      (await operator.deliveries(run))?.map(({ id, conversation, notice, status, attempts, error, createdAt }) => ({
        id,
        conversation,
        kind: notice.kind,
        status,
        attempts,
        error,
        createdAt,
      })) ?? unknownRun(run),
  );

  api.route(
    {
      method: "post",
      path: "/api/runs/{id}/resend",
      summary: "Queue a run's undelivered messages again",
      reply: z.object({ queued: z.number() }),
    },
    ({ params: { id } }) => operator.resend(id),
  );
}

/** A run for a list: without its result and its trigger's payload, which may be large. */
export function summaryOf(run: Run): z.output<typeof runSummarySchema> {
  const { id, workflow, status, inputs, workspace, error, endedBy, usage, createdAt, startedAt, finishedAt } = run;
  const trigger = { ...run.trigger, payload: undefined };
  const { title, failedOutright } = run;
  const times = { createdAt, startedAt, finishedAt };
  return { id, workflow, title, status, failedOutright, inputs, trigger, workspace, error, endedBy, usage, ...times };
}
