import { z } from "@hono/zod-openapi";
import type { Run } from "../../../src/core/state.js";
import type { WorkflowEntry } from "../../../src/definition/catalog-port.js";
import { workflowJsonSchema } from "../../../src/definition/json-schema.js";
import type { TriggerRule } from "../../../src/definition/plan.js";
import { unknownWorkflow } from "../../../src/engine/refusal.js";
import { descriptionOf } from "../../../src/operations/workflows.js";
import type { Api } from "../api.js";
import { sourceSchema, workflowSchema } from "../definition-schemas.js";
import { graphOf } from "../graph.js";
import { isProblem } from "../problem.js";
import { referencesOf } from "../references.js";
import { definitionRoutes } from "./definitions.js";
import { summaryOf } from "./runs.js";

type Workflow = z.output<typeof workflowSchema>;

export function workflowRoutes(api: Api): void {
  const { app, operator } = api.site;
  const { catalog, operations, triggers } = app;
  const find = (name: string) => catalog.find(name) ?? unknownWorkflow(name, catalog.nearest(name));

  function present({ plan, ...entry }: WorkflowEntry, enabled: boolean, lastRun: Run | undefined): Workflow {
    return {
      ...entry,
      title: plan?.title,
      description: plan && descriptionOf(plan),
      enabled,
      mode: plan?.mode,
      missing: plan ? operations.missing(plan) : [],
      inputs: plan?.inputs ?? [],
      workspace: plan?.workspace,
      triggers: plan?.triggers.map((rule) => ({ kind: rule.kind, detail: detailOf(rule, entry.name) })) ?? [],
      nextFire: enabled ? triggers.nextFire(entry.name)?.getTime() : undefined,
      lastRun: lastRun && summaryOf(lastRun),
    };
  }

  async function describe(entry: WorkflowEntry): Promise<Workflow> {
    const listed = (await operator.workflows()).find(({ name, file }) => name === entry.name && file === entry.file);
    const [latest] = await operator.runs({ workflow: entry.name, limit: 1 });
    return present(listed ?? entry, listed?.enabled ?? false, latest);
  }

  api.route(
    { method: "get", path: "/api/workflows", summary: "Every workflow", reply: z.array(workflowSchema) },
    async () => {
      const latest = new Map((await operator.admin.latestRuns()).map((run) => [run.workflow, run]));
      return (await operator.workflows()).map((entry) => present(entry, entry.enabled, latest.get(entry.name)));
    },
  );

  definitionRoutes(api, {
    noun: "workflow",
    reply: z.object({ ...workflowSchema.shape, ...sourceSchema.shape }),
    list: () => catalog.list(),
    check: (source, file) => catalog.check(source, file),
    find,
    describe,
    rename: (from, to) => operator.admin.rename(from, to),
    isUsedBy: ({ children }, name) => Object.hasOwn(children, name),
    preview: ({ plan }: WorkflowEntry) =>
      plan && { graph: graphOf(operations.withoutSecrets(plan)), references: referencesOf(plan) },
  });

  api.route(
    { method: "get", path: "/api/schema", summary: "The workflow format, as JSON Schema", reply: z.looseObject({}) },
    () => ({ ...workflowJsonSchema() }),
  );

  api.route(
    {
      method: "post",
      path: "/api/workflows/{name}/toggle",
      summary: "Switch a workflow on or off",
      body: z.strictObject({ enabled: z.boolean().optional().openapi({ description: "By default, the opposite" }) }),
      reply: workflowSchema,
    },
    async ({ params, body }) => {
      const entry = find(params.name);
      if (isProblem(entry)) return entry;
      await operator.admin.setEnabled(params.name, body.enabled ?? !(await describe(entry)).enabled);
      return describe(entry);
    },
  );
}

function detailOf(rule: TriggerRule, workflow: string): string {
  switch (rule.kind) {
    case "cron":
      return rule.timezone ? `${rule.cron} (${rule.timezone})` : rule.cron;
    case "message":
      return rule.keywords.join(", ");
    case "event":
      return rule.event;
    case "webhook":
      return `/hooks/${encodeURIComponent(workflow)}`;
  }
}
