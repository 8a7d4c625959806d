import { z } from "@hono/zod-openapi";
import type { Api } from "../api.js";
import { diagnosticSchema } from "../schemas.js";

const caseSchema = z.object({
  name: z.string(),
  line: z.number(),
  passed: z.boolean(),
  failures: z.array(z.string()),
  path: z.array(z.string()).openapi({ description: "The steps as they ran, and how the run ended" }),
  rows: z.array(z.object({ taken: z.string(), expected: z.string(), isWrong: z.boolean() })),
});
const fileSchema = z.object({ file: z.string(), diagnostics: z.array(diagnosticSchema), cases: z.array(caseSchema) });

export function authoringRoutes(api: Api): void {
  const { operator } = api.site;
  api.route(
    {
      method: "post",
      path: "/api/workflows/{name}/test",
      summary: "Run a workflow's tests",
      body: z.strictObject({ text: z.string().optional().openapi({ description: "In place of its saved file" }) }),
      reply: z.object({ files: z.array(fileSchema) }),
    },
    async ({ params, body }) => {
      const entry = await operator.workflow(params.name);
      return "refused" in entry
        ? entry
        : { files: await operator.admin.test({ workflow: entry.name, source: body.text }) };
    },
  );

  api.route(
    {
      method: "post",
      path: "/api/workflows/{name}/rename",
      summary: "Rename a workflow, with its runs, workspace, sessions and schedules",
      body: z.strictObject({ to: z.string().min(1) }),
      reply: z.object({ name: z.string(), file: z.string(), mentionedIn: z.array(z.string()) }),
    },
    ({ params, body }) => operator.admin.rename(params.name, body.to),
  );
}
