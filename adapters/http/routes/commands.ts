import { z } from "@hono/zod-openapi";
import type { Answer, StartCommand } from "../../../src/engine/command.js";
import { refuse, unknownRun } from "../../../src/engine/refusal.js";
import { runJson } from "../../../src/operations/run-json.js";
import type { Api } from "../api.js";
import { tooMuchBesides } from "../request-checks.js";
import { choiceSchema, jsonSchema, runSchema } from "../schemas.js";

const values = z.record(z.string(), jsonSchema).optional();
const attachments = z.array(z.strictObject({ name: z.string(), base64: z.base64() })).optional();
const decoded = (files: z.output<typeof attachments>): StartCommand["attachments"] =>
  files?.map(({ name, base64 }) => ({ name, bytes: Buffer.from(base64, "base64") }));

const start = z.strictObject({
  inputs: values,
  content: z.string().optional().openapi({ description: "Becomes {{trigger.text}}, and a session's message" }),
  workspace: z.string().min(1).optional(),
  attachments,
  again: z
    .string()
    .optional()
    .openapi({ description: "A run to take the inputs, files, message, payload and workspace from" }),
});

const started = z.object({
  ...runSchema.shape,
  isReplayed: z
    .boolean()
    .optional()
    .openapi({ description: "An earlier request with this Idempotency-Key started it" }),
});

const decision = z.strictObject({
  choice: z.enum([...choiceSchema.options, "edit"]),
  values: values.openapi({ description: "Edits, by name. An approval may bring them too" }),
  round: z.int("name the round that you reviewed, as the gate gives it").min(1),
  gate: z.string().optional().openapi({ description: "The gate's step, when several are open" }),
  feedback: z.string().optional(),
  override: z.boolean().optional().openapi({ description: "Sets aside approvers and notInitiator. It is recorded" }),
});

const answers = decision.pick({ gate: true, override: true }).extend({
  values: values.openapi({ description: "By field. An option is given as itself, or by its number from 1" }),
  attachments,
  round: z.int().min(1).optional(),
});

const message = z.strictObject({
  text: z.string(),
  step: z.string().optional().openapi({ description: "Only the agents of this step" }),
  question: z.string().optional().openapi({ description: "The token of the question that this answers" }),
});

const permission = z.strictObject({
  token: z.string().openapi({ description: "Of the request, from the run's waits" }),
  choice: z.enum(["allow", "allow-run", "deny"]),
});

/** Each of these sends one command as the operator, and replies with the run. */
export function commandRoutes(api: Api): void {
  const { operator } = api.site;
  const post = { method: "post", reply: runSchema } as const;
  const viewOf = async (id: string) => {
    const run = await operator.view(id);
    return run ? runJson(run) : unknownRun(id);
  };
  const report = (answer: Answer) => (answer.refused ? answer : viewOf(answer.run.id));

  api.route(
    {
      ...post,
      path: "/api/workflows/{name}/execute",
      summary: "Start a run",
      body: start,
      reply: started,
      status: 202,
    },
    async ({ params: { name }, body, context }) => {
      const tooLarge = tooMuchBesides(body.attachments, context.var.body);
      if (tooLarge) return tooLarge;
      const key = context.req.header("Idempotency-Key");
      const answer = await operator.send(
        {
          type: "start",
          workflow: name,
          inputs: body.inputs ?? {},
          trigger: { source: "http", text: body.content },
          attachments: decoded(body.attachments),
          workspace: body.workspace,
          again: body.again,
        },
        key ? { key: JSON.stringify(["http", name, key]) } : undefined,
      );
      if (answer.refused !== "duplicate" || answer.run === undefined) return report(answer);
      const first = await viewOf(answer.run);
      return "refused" in first ? first : { ...first, isReplayed: true };
    },
  );

  api.route(
    { ...post, path: "/api/runs/{id}/decisions", summary: "Decide one round of a gate", body: decision },
    async ({ params, body: { gate, round, ...said } }) =>
      report(await operator.send({ type: "decide", gate: { run: params.id, step: gate, round }, ...said })),
  );

  api.route(
    { ...post, path: "/api/runs/{id}/answers", summary: "Answer an ask", body: answers },
    async ({ params, body: { gate, round, attachments: files, ...said }, context }) => {
      const tooLarge = tooMuchBesides(files, context.var.body);
      if (tooLarge) return tooLarge;
      const ask = { run: params.id, step: gate, round };
      return report(
        await operator.send({ type: "decide", gate: ask, choice: "answer", attachments: decoded(files), ...said }),
      );
    },
  );

  /** A token of another run must not be answered under this one's address. */
  const unlessOpen = async (id: string, token: string) => {
    const run = await viewOf(id);
    if ("refused" in run) return run;
    return run.waits.some((wait) => wait.token === token)
      ? undefined
      : refuse("superseded", `${id} is not waiting for that.`);
  };

  api.route(
    {
      ...post,
      path: "/api/runs/{id}/messages",
      summary: "Steer a run's agents, or answer one's question",
      body: message,
    },
    async ({ params: { id }, body: { text, step, question: token } }) => {
      if (token === undefined) return report(await operator.send({ type: "tell", run: id, text, step }));
      return (await unlessOpen(id, token)) ?? report(await operator.send({ type: "reply", token, answer: text }));
    },
  );

  api.route(
    { ...post, path: "/api/runs/{id}/permissions", summary: "Allow or deny an agent's request", body: permission },
    async ({ params, body: { token, choice } }) =>
      (await unlessOpen(params.id, token)) ??
      report(await operator.send({ type: "permit", token, allow: choice !== "deny", forRun: choice === "allow-run" })),
  );

  api.route({ ...post, path: "/api/runs/{id}/cancel", summary: "Cancel a run" }, async ({ params }) =>
    report(await operator.send({ type: "cancel", run: params.id })),
  );

  api.route(
    {
      ...post,
      path: "/api/runs/{id}/resume",
      summary: "Continue a run, keeping what finished",
      body: z.strictObject({
        from: z.string().optional().openapi({ description: "A step to run again" }),
        latest: z.boolean().optional().openapi({ description: "Goes on with the edited file" }),
      }),
    },
    async ({ params, body }) => report(await operator.send({ type: "resume", run: params.id, ...body })),
  );

  api.route(
    {
      method: "get",
      path: "/api/runs/{id}/resume",
      summary: "What a resume with the edited file would keep, and what it would run",
      reply: z.array(
        z.object({ id: z.string(), title: z.string().optional(), fate: z.enum(["kept", "partly", "runs"]) }),
      ),
    },
    ({ params }) => operator.previewResume(params.id),
  );
}
