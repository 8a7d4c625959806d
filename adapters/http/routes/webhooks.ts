import { z } from "@hono/zod-openapi";
import type { Api } from "../api.js";
import { problem } from "../problem.js";
import { refuseEarly } from "../request-checks.js";
import { jsonSchema } from "../schemas.js";

/** The caller knows one workflow's secret and is not the operator, so it learns the run's id and no more. */
export function webhookRoutes(api: Api): void {
  api.describe({
    method: "post",
    path: "/hooks/{name}",
    summary:
      "Start a workflow by its webhook trigger, or send a configured webhook's event, with its secret as a bearer token or a signature",
    body: jsonSchema,
    reply: z.union([
      z.object({ outcome: z.literal("started"), id: z.string(), workflow: z.string(), status: z.string() }),
      z.object({ outcome: z.literal("stored"), event: z.string() }),
    ]),
    status: 202,
    otherwise: {
      description:
        "Nothing was started: a repeat, a ping, or conditions that do not hold. Slack gets an empty 200 for any success",
      reply: z.object({
        outcome: z.enum(["duplicate", "ignored", "challenge"]),
        challenge: z.string().optional(),
        id: z.string().optional(),
        event: z.string().optional(),
        message: z.string().optional(),
      }),
    },
    open: true,
  });

  // A signature is over the bytes as they were sent, so this route does not have its body parsed.
  api.hono.on("ALL", ["/hooks/:name", "/hooks/:name/"], async (context) => {
    if (context.req.method !== "POST") {
      context.header("Allow", "POST");
      return refuseEarly(api, context, problem("wrong-method", "A webhook is called with POST."));
    }
    const call = { headers: context.req.header(), body: context.var.body };
    const { wantsEmptyReply, ...received } = await api.site.app.triggers.webhook(context.req.param("name") ?? "", call);
    if (received.outcome === "challenge") return api.json(context, received, 200);
    const isRefused = received.outcome === "sent" && received.answer.refused && received.answer.refused !== "duplicate";
    if (wantsEmptyReply && !isRefused) return context.body(null, 200);
    if ("event" in received) return api.json(context, received, received.outcome === "stored" ? 202 : 200);
    if (received.outcome !== "sent") {
      const { outcome, message } = received;
      if (outcome === "ignored") return api.json(context, { outcome, message }, 200);
      return api.refuse(context, problem(outcome, message));
    }
    const { answer } = received;
    // A sender takes any other status for a failure, and would go on retrying.
    if (answer.refused === "duplicate") return api.json(context, { outcome: "duplicate", id: answer.run }, 200);
    if (answer.refused)
      return api.refuse(context, problem(answer.refused, answer.message, { problems: answer.problems }));
    const { id, workflow, status } = answer.run;
    return api.json(context, { outcome: "started", id, workflow, status }, 202);
  });
}
