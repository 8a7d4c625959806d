import { z } from "@hono/zod-openapi";
import type { Json } from "../../src/definition/plan.js";

/** Whatever was parsed from a JSON body is JSON, so there is nothing to walk through. */
export const jsonSchema = z.unknown() as z.ZodType<Json>;
const fields = z.record(z.string(), jsonSchema);
export const timeSchema = z.number().openapi({ description: "Milliseconds since 1970" });

export const choiceSchema = z.enum(["approve", "revise", "reject"]);
const actionSchema = z.enum([...choiceSchema.options, "edit", "answer"]);
export const runStatusSchema = z.enum([
  "queued",
  "running",
  "waiting",
  "done",
  "partial-failed",
  "rejected",
  "expired",
  "cancelled",
  "interrupted",
]);
export const stepStatusSchema = z.enum(["pending", "running", "waiting", "done", "failed", "skipped"]);
const waitStatusSchema = z.enum(["open", "decided", "expired", "withdrawn"]);
const kind = z.enum(["agent", "script", "capability", "map", "switch", "gate", "ask", "wait", "repeat", "workflow"]);

export const actorSchema = z.object({ id: z.string(), name: z.string().optional(), operator: z.boolean().optional() });
const usage = z.object({ inputTokens: z.number(), outputTokens: z.number(), usd: z.number().optional() });
const failure = z.object({ step: z.string(), key: z.string(), error: z.string() });
export const snapshotSchema = z
  .object({
    name: z.string(),
    hash: z.string(),
    size: z.number(),
    withheld: z.string().optional().openapi({ description: "Why its bytes were not kept" }),
  })
  .openapi("Artifact");

export const keptFileSchema = z.object({
  ...snapshotSchema.shape,
  from: z.enum(["upload", "out", "gate", "observation", "message"]),
  step: z.string().optional(),
  round: z.number().optional(),
});

export const diagnosticSchema = z
  .object({
    severity: z.enum(["error", "warning"]),
    file: z.string(),
    line: z.number(),
    column: z.number(),
    message: z.string(),
    hint: z.string().optional(),
  })
  .openapi("Diagnostic");

const decisionSchema = z
  .object({
    choice: actionSchema,
    by: actorSchema,
    at: timeSchema,
    feedback: z.string().optional(),
    values: fields.optional().openapi({ description: "The answers or the edits" }),
    override: z.boolean().optional(),
  })
  .openapi("Decision");

const fieldSchema = z
  .object({
    name: z.string(),
    type: z.string(),
    required: z.boolean(),
    description: z.string().optional(),
    default: jsonSchema.optional(),
    options: z.array(jsonSchema).optional().openapi({ description: "Choose one, or for a list several" }),
  })
  .openapi("Field");

const gateSchema = z
  .object({
    kind: z.literal("gate"),
    token: z.string().openapi({ description: "Names this round of this gate" }),
    diff: z
      .object({ tree: z.string(), patch: snapshotSchema, sinceLastRound: snapshotSchema.optional() })
      .optional()
      .openapi({ description: "In a checkout: the change to decide on, and its change since the last decision" }),
    run: z.string(),
    workflow: z.string(),
    step: z.string(),
    round: z.number(),
    status: waitStatusSchema,
    title: z.string(),
    summary: z.string(),
    exactRanges: z
      .array(z.tuple([z.number(), z.number()]))
      .optional()
      .openapi({
        description: "The start and end, in UTF-16 units, of each piece of the summary that is not Markdown",
      }),
    files: z.array(snapshotSchema),
    missing: z.string().optional().openapi({ description: "A glob that matched no file" }),
    leadsToKnowledge: z.boolean().optional().openapi({ description: "A later step files what everyone can read" }),
    foreign: z.array(z.string()).optional().openapi({ description: "Files that this run did not write" }),
    changed: z.array(z.string()).optional().openapi({ description: "Files whose change made it ask again" }),
    resumed: z.number().optional().openapi({ description: "How many of its rounds a resume began" }),
    failures: z.array(failure),
    failureCount: z.number(),
    allow: z.array(choiceSchema),
    asks: z.array(fieldSchema).optional().openapi({ description: "What an ask asks for" }),
    editable: z.array(fieldSchema).optional().openapi({ description: "Each has its present value as the default" }),
    edited: z.object({ by: actorSchema, fields: z.array(z.string()) }).optional(),
    approvals: z.number().optional().openapi({ description: "How many different people have to approve" }),
    approvedBy: z.array(decisionSchema).optional(),
    approvers: z.array(z.string()).optional(),
    barred: z.string().optional().openapi({ description: "The initiator, when they may not decide" }),
    openedAt: timeSchema,
    expiresAt: timeSchema,
    decision: decisionSchema.optional(),
  })
  .openapi("Gate");

export const gateViewSchema = z
  .object({
    ...gateSchema.shape,
    actions: z.array(actionSchema).openapi({ description: "The choices that are open now" }),
    needsOverride: z.boolean().optional().openapi({ description: "The gate is for others to decide" }),
  })
  .openapi("GateView");

export const waitSchema = z
  .object({
    kind: z.enum(["gate", "permission", "question", "time", "event", "retry", "slot"]),
    run: z.string(),
    step: z.string(),
    title: z.string().optional(),
    status: waitStatusSchema,
    openedAt: timeSchema,
    expiresAt: timeSchema.optional(),
    request: z.string().optional().openapi({ description: "What an agent asks to do" }),
    scope: z
      .object({ calls: z.enum(["shell", "read", "write", "fetch", "tool", "same"]), only: z.string().optional() })
      .optional()
      .openapi({ description: "What allow-run would cover. Left out, it is the same request" }),
    isForAdmins: z.boolean().optional().openapi({ description: "No sandbox would hold it" }),
    question: z.string().optional().openapi({ description: "What an agent asks a person" }),
    options: z.array(z.string()).optional(),
    token: z.string().openapi({ description: "Names a request or a question in its answer" }),
    decision: z.object({ choice: z.string(), by: actorSchema, at: timeSchema }).optional(),
    answer: z.object({ text: z.string(), by: actorSchema, at: timeSchema }).optional(),
    event: z.string().optional().openapi({ description: "The event that is waited for" }),
    match: z.record(z.string(), z.unknown()).optional(),
  })
  .openapi("Wait");

export const activitySchema = z
  .object({
    seq: z.number().openapi({ description: "Rises within a run. Entries that were stored together share it" }),
    at: timeSchema,
    step: z.string().openapi({ description: "A step's key, or empty for the run itself" }),
    round: z.number(),
    attempt: z.number(),
    type: z.enum([
      "run",
      "step",
      "text",
      "tool-call",
      "tool-result",
      "output",
      "usage",
      "truncated",
      "text-withdrawn",
      "asked",
      "permitted",
      "told",
      "unheard",
    ]),
    kind: z.enum(["question", "permission"]).optional().openapi({ description: "What was asked" }),
    token: z.string().optional(),
    choice: z.enum(["allow", "allow-run", "deny"]).optional(),
    why: z.enum(["too-late", "cannot-listen"]).optional().openapi({ description: "Why a message was unheard" }),
    status: z.union([runStatusSchema, stepStatusSchema]).optional(),
    error: z.string().optional(),
    count: z.object({ total: z.number(), done: z.number(), failed: z.number() }).optional(),
    resumed: z.number().optional().openapi({ description: "How many of the step's rounds a resume began" }),
    by: actorSchema.optional(),
    text: z.string().optional().openapi({ description: "A piece of an answer, or of a script's output" }),
    stream: z.enum(["stdout", "stderr"]).optional(),
    id: z.string().optional().openapi({ description: "Ties a tool's result to its call" }),
    name: z.string().optional(),
    input: jsonSchema.optional(),
    output: z.string().optional(),
    isError: z.boolean().optional(),
    usage: usage.optional(),
  })
  .openapi("Activity");

export const stepSchema = z
  .object({
    key: z.string().openapi({ description: "Its id, after the map items and child workflows around it" }),
    id: z.string(),
    kind,
    title: z.string().optional(),
    status: stepStatusSchema,
    awaits: z
      .enum(["person", "other"])
      .optional()
      .openapi({ description: "It holds steps that wait, and none at work" }),
    round: z.number(),
    resumed: z.number().optional().openapi({ description: "How many of its rounds a resume began" }),
    attempt: z.number(),
    phase: z.string().optional(),
    result: z.string().nullish(),
    exact: z.boolean().optional().openapi({ description: "The result is a program's output or data, not Markdown" }),
    outputs: jsonSchema.optional(),
    error: z.string().nullish(),
    stderr: z.string().optional(),
    waits: z.array(waitSchema).optional(),
    interrupted: z.boolean().optional(),
    feedback: z.string().optional(),
    notes: z.array(z.string()).optional(),
    usage: usage.optional(),
    count: z.object({ total: z.number(), done: z.number(), failed: z.number() }).optional(),
    observation: z
      .object({
        label: z.string(),
        as: z.enum(["inline", "artifact"]),
        text: z.string().optional(),
        exact: z.boolean().optional(),
        file: snapshotSchema.optional(),
        problem: z.string().optional(),
      })
      .optional(),
    startedAt: timeSchema.optional(),
    finishedAt: timeSchema.optional(),
  })
  .openapi("Step");

export const runSummarySchema = z
  .object({
    id: z.string(),
    workflow: z.string(),
    title: z.string().optional(),
    status: runStatusSchema,
    failedOutright: z.boolean().optional().openapi({ description: "It is partial-failed, and nothing succeeded" }),
    inputs: fields,
    trigger: z.object({
      source: z.string(),
      time: z.string(),
      text: z.string().optional(),
      user: actorSchema.optional(),
      conversation: z.string().optional(),
      payload: jsonSchema.optional(),
    }),
    workspace: z.string(),
    checkout: z
      .object({ name: z.string(), path: z.string(), base: z.string(), commit: z.string(), remote: z.string() })
      .partial()
      .optional(),
    error: z.string().optional(),
    endedBy: actorSchema.optional(),
    usage: usage.optional(),
    createdAt: timeSchema,
    startedAt: timeSchema.optional(),
    finishedAt: timeSchema.optional(),
  })
  .openapi("RunSummary");

export const runSchema = z
  .object({
    ...runSummarySchema.shape,
    result: z.string().nullable(),
    steps: z.array(stepSchema),
    failures: z.array(failure),
    gates: z.array(gateViewSchema).openapi({ description: "The open ones" }),
    actions: z
      .array(z.enum(["cancel", "resume", "resumeLatest", "rerun", "resend", "tell", "again"]))
      .openapi({ description: "What can be done with it now. A rerun is a resume from a step" }),
    waits: z.array(waitSchema).openapi({ description: "What else is open and needs a person" }),
    stop: z
      .object({ gate: z.string(), title: z.string(), feedback: z.string().optional() })
      .optional()
      .openapi({ description: "The gate at which it was rejected or expired" }),
    isEdited: z.boolean().optional().openapi({ description: "Its file has been edited since it took its plan" }),
    phases: z.array(z.object({ id: z.string(), title: z.string() })),
  })
  .openapi("Run");

export const innerStepsSchema = z.object({
  total: z.number(),
  steps: z.array(z.object({ ...stepSchema.shape, label: z.string().optional() })),
});

export const attemptSchema = z.object({
  state: stepSchema,
  transcript: z
    .array(
      z.object({ stage: z.string(), system: z.string().optional(), prompt: z.string(), reply: z.string().optional() }),
    )
    .optional(),
});

export const deliverySchema = z.object({
  id: z.number(),
  conversation: z.string(),
  kind: z.enum([
    "progress",
    "observation",
    "gate",
    "reminder",
    "permission",
    "question",
    "unheard",
    "message",
    "ended",
    "reply",
  ]),
  status: z.enum(["pending", "sent", "failed"]),
  attempts: z.number(),
  error: z.string().optional(),
  createdAt: timeSchema,
});

const remark = z.object({
  kind: z.enum(["check", "continues"]),
  subject: z.string().openapi({ description: "The check's name or command, or the step that is continued" }),
});

const drawing = {
  nodes: z.array(z.object({ id: z.string(), kind, detail: z.string(), remarks: z.array(remark).optional() })),
  edges: z.array(
    z.object({
      from: z.string(),
      to: z.string(),
      label: z.string().optional(),
      branch: z.enum(["default", "onReject", "onTimeout"]).optional().openapi({ description: "Absent for a case" }),
      back: z.boolean().optional(),
    }),
  ),
};

export const graphSchema = z.object({ ...drawing, onFailure: z.object(drawing).optional() }).openapi("Graph");

export const hookLogSchema = z.object({
  diagnostics: z.array(diagnosticSchema),
  total: z.number().openapi({ description: "How many entries match" }),
  entries: z.array(
    z.object({
      time: z.string(),
      event: z.string(),
      hook: z.string(),
      outcome: z.enum(["fired", "skipped", "failed"]),
      detail: z.string(),
      run: z.string().optional(),
    }),
  ),
});

const known = { kind: z.enum(["document", "card"]), id: z.string(), collection: z.string(), title: z.string() };
export const hitSchema = z.object({ ...known, snippet: z.string() });
export const knowledgeEntrySchema = z.object({ ...known, text: z.string() });
export const collectionSchema = z.object({ name: z.string(), documents: z.number(), cards: z.number() });

export const problemSchema = z
  .object({
    refused: z.string().openapi({ description: "A code to match on, such as busy" }),
    message: z.string(),
    run: z.string().optional(),
    diagnostics: z.array(diagnosticSchema).optional(),
    problems: z.array(z.object({ input: z.string(), problem: z.string(), message: z.string() })).optional(),
    gates: z.array(gateSchema).optional(),
  })
  .openapi("Problem");

export const limitSchema = (usual: number) => z.coerce.number().int().min(1).max(500).default(usual);
export const offsetSchema = z.coerce.number().int().min(0).default(0);
