import { z } from "@hono/zod-openapi";
import { actorSchema, runStatusSchema, snapshotSchema, timeSchema } from "./schemas.js";

const amounts = {
  runs: z.number(),
  failures: z.number(),
  ms: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  usd: z.number().optional(),
};
const days = z.array(z.object({ day: z.string(), ...amounts })).openapi({ description: "Those with any use" });
const line = z.object({ name: z.string(), ...amounts, days });
const lines = z.array(line);
const people = z.array(line.extend({ personName: z.string().optional() }));

export const usageReportSchema = z
  .object({ since: z.string(), total: z.object(amounts), days, workflows: lines, people, agents: lines })
  .openapi("UsageReport");

export const personSchema = z
  .object({
    id: z.string(),
    name: z.string().optional(),
    isAdmin: z.boolean(),
    grantedBy: z.array(z.string()).openapi({ description: "pairing, host, or keys of the config" }),
  })
  .openapi("Person");

export const pastDecisionSchema = z.object({
  kind: z.string(),
  step: z.string(),
  round: z.number(),
  title: z.string().optional(),
  request: z.string().optional(),
  files: z.array(snapshotSchema).optional(),
  decision: z
    .object({
      choice: z.string(),
      by: actorSchema,
      at: timeSchema,
      feedback: z.string().optional(),
      override: z.boolean().optional(),
    })
    .optional(),
});

export const prunedRunSchema = z
  .object({
    id: z.string(),
    workflow: z.string(),
    status: runStatusSchema,
    trigger: z.object({ source: z.string(), user: actorSchema.optional() }),
    endedBy: actorSchema.optional(),
    createdAt: timeSchema,
    finishedAt: timeSchema,
    decisions: z.array(pastDecisionSchema),
  })
  .openapi("PrunedRun");

export const scheduleSchema = z
  .object({
    id: z.string(),
    owner: z.object({ id: z.string(), name: z.string().optional() }),
    conversation: z.string(),
    said: z.string().openapi({ description: "When it fires, in its owner's words" }),
    zone: z.string(),
    workflow: z.string().optional().openapi({ description: "A reminder has none" }),
    inputs: z.record(z.string(), z.unknown()),
    text: z.string().optional(),
    next: z.array(z.number()).openapi({ description: "Its next times, at most three" }),
    createdAt: z.number(),
  })
  .openapi("Schedule");
