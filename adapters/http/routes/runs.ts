import { z } from "@hono/zod-openapi";
import type { MapItems, Run, RunState } from "../../../src/core/state.js";
import { asText } from "../../../src/definition/render.js";
import { unknownRun } from "../../../src/engine/refusal.js";
import type { Api } from "../api.js";
import { graphOf } from "../graph.js";
import {
  attemptSchema,
  deliverySchema,
  gateSchema,
  graphSchema,
  innerStepsSchema,
  limitSchema,
  runSchema,
  runStatusSchema,
  runSummarySchema,
  stepSchema,
  stepStatusSchema,
} from "../schemas.js";

const MAX_LABEL_LENGTH = 200;

const listQuery = z.object({
  workflow: z.string().optional(),
  status: z
    .string()
    .transform((list) => list.split(","))
    .pipe(z.array(runStatusSchema))
    .optional()
    .openapi({ description: "One status, or several with commas between them" }),
  before: z.string().optional().openapi({ description: "The id of the last run on the page before" }),
  limit: limitSchema(50),
});

const innerQuery = z.object({
  under: z.string().openapi({ description: "The key of a map or a child workflow" }),
  status: stepStatusSchema.optional(),
  offset: z.coerce.number().int().min(0).default(0),
  limit: limitSchema(50),
});

/** Everything that can be read about runs. */
export function runRoutes(api: Api): void {
  const { engine, store, chat } = api.site.app;
  const method = "get";
  const ofRun = async <Value>(id: string, read: () => Promise<Value>) =>
    (await store.header(id)) ? read() : unknownRun(id);

  api.route(
    { method, path: "/api/runs", summary: "Runs, newest first", query: listQuery, reply: z.array(runSummarySchema) },
    async ({ query: { status, ...query } }) =>
      (await store.runs({ ...query, statuses: status })).map(({ run }) => summaryOf(run)),
  );

  const detail = z.enum(["outline"]).optional().openapi({ description: "Leaves out failures, to spare a large map" });
  api.route(
    { method, path: "/api/runs/{id}", summary: "One run", query: z.object({ detail }), reply: runSchema },
    async ({ params: { id }, query }) => (await engine.view(id, query.detail)) ?? unknownRun(id),
  );

  api.route(
    { method, path: "/api/runs/{id}/graph", summary: "The graph that a run started with", reply: graphSchema },
    async ({ params: { id } }) => {
      const header = await store.header(id);
      const plan = header && (await store.plan(header.planHash));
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
      const stored = await store.load(id);
      return stored ? innerSteps(stored, query) : unknownRun(id);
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
    ({ params: { id }, query: { step } }) => ofRun(id, () => store.attempts(id, step)),
  );

  api.route(
    {
      method,
      path: "/api/runs/{id}/tries",
      summary: "Past tries of the steps outside maps and child workflows, without prompts or results",
      reply: z.array(stepSchema),
    },
    ({ params: { id } }) =>
      ofRun(id, async () =>
        (await store.attempts(id))
          .filter(({ state }) => state.key === state.id)
          .map(({ state: { result, outputs, previous, observation, ...brief } }) => brief),
      ),
  );

  const gates = z.array(gateSchema);
  api.route(
    { method, path: "/api/runs/{id}/gates", summary: "Every round of a run's gates, oldest first", reply: gates },
    ({ params: { id } }) => ofRun(id, () => store.gates({ run: id })),
  );

  api.route(
    {
      method,
      path: "/api/gates",
      summary: "Open gates, oldest first",
      query: z.object({ limit: limitSchema(100) }),
      reply: gates,
    },
    ({ query }) => store.gates(query),
  );

  api.route(
    { method, path: "/api/runs/{id}/deliveries", summary: "A run's chat messages", reply: z.array(deliverySchema) },
    ({ params: { id: run } }) =>
      ofRun(run, async () =>
        (await store.outbox({ run })).map(({ id, conversation, notice, status, attempts, error, createdAt }) => ({
          id,
          conversation,
          kind: notice.kind,
          status,
          attempts,
          error,
          createdAt,
        })),
      ),
  );

  api.route(
    {
      method: "post",
      path: "/api/runs/{id}/resend",
      summary: "Queue a run's undelivered messages again",
      reply: z.object({ queued: z.number() }),
    },
    ({ params: { id } }) => ofRun(id, async () => ({ queued: await chat.resend(id) })),
  );
}

/** A run for a list: without its result and its trigger's payload, which may be large. */
export function summaryOf(run: Run): z.output<typeof runSummarySchema> {
  const { id, workflow, status, inputs, workspace, error, endedBy, usage, createdAt, startedAt, finishedAt } = run;
  const trigger = { ...run.trigger, payload: undefined };
  return { id, workflow, status, inputs, trigger, workspace, error, endedBy, usage, createdAt, startedAt, finishedAt };
}

function innerSteps(
  { steps, items }: RunState,
  { under, status, offset, limit }: z.output<typeof innerQuery>,
): z.output<typeof innerStepsSchema> {
  const isInside = (key: string): boolean => key.startsWith(`${under}[`) || key.startsWith(`${under}/`);
  const found = [...steps.values()]
    .filter((state) => isInside(state.key) && (status === undefined || state.status === status))
    .map((state) => ({ state, index: Number.parseInt(state.key.slice(under.length + 1), 10) }));
  const start = ({ state }: (typeof found)[number]): number => state.startedAt ?? Number.MAX_SAFE_INTEGER;
  found.sort((one, other) => (items.has(under) ? one.index - other.index : 0) || start(one) - start(other));
  const page = found.slice(offset, offset + limit);
  return {
    total: found.length,
    steps: page.map(({ state, index }) => ({ ...state, label: labelOf(items.get(under), index) })),
  };
}

function labelOf(items: MapItems | undefined, index: number): string | undefined {
  if (!items || "range" in items) return undefined;
  return "files" in items ? items.files[index]?.path : asText(items.values[index] ?? "").slice(0, MAX_LABEL_LENGTH);
}
