import { z } from "@hono/zod-openapi";
import { unknownRun } from "../../../src/engine/refusal.js";
import { gateJson } from "../../../src/operations/run-json.js";
import type { Api } from "../api.js";
import { problem } from "../problem.js";
import { pastDecisionSchema } from "../report-schemas.js";
import { gateViewSchema, limitSchema, waitSchema } from "../schemas.js";

/** What waits for a person, or once did. */
export function waitRoutes(api: Api): void {
  const { operator } = api.site;
  const method = "get";

  api.route(
    {
      method,
      path: "/api/requests",
      summary: "Agents' open questions and requests for permission, oldest first",
      query: z.object({ limit: limitSchema(100) }),
      reply: z.array(waitSchema),
    },
    ({ query }) => operator.admin.agentRequests(query.limit),
  );

  api.route(
    {
      method,
      path: "/api/waits/{token}",
      summary: "A gate, a question or a request as it stands, open or not",
      reply: z.union([gateViewSchema, waitSchema]),
    },
    async ({ params: { token } }) =>
      (await operator.gate(token).then((gate) => gate && gateJson(gate))) ??
      (await operator.admin.wait(token)) ??
      problem("not-found", "There is no such wait. Its run may have left the history."),
  );

  api.route(
    {
      method,
      path: "/api/runs/{id}/decisions",
      summary: "Who decided what, oldest first",
      reply: z.array(pastDecisionSchema),
    },
    async ({ params: { id } }) => ((await operator.run(id)) ? operator.admin.decisions(id) : unknownRun(id)),
  );
}
