import { z } from "@hono/zod-openapi";
import { diagnosticSchema, graphSchema, jsonSchema, runSummarySchema, timeSchema } from "./schemas.js";

const filed = {
  name: z.string(),
  description: z.string().optional(),
  file: z.string(),
  shipped: z.boolean(),
  diagnostics: z.array(diagnosticSchema),
};

export const workflowSchema = z
  .object({
    ...filed,
    title: z.string().optional(),
    enabled: z.boolean(),
    mode: z.enum(["steps", "session"]).optional().openapi({ description: "Absent when the file does not load" }),
    missing: z.array(z.string()).openapi({ description: "What must be configured before it can run" }),
    inputs: z.array(
      z.object({
        name: z.string(),
        type: z.enum(["str", "int", "float", "bool", "list", "file", "path", "repo"]),
        required: z.boolean(),
        default: jsonSchema.optional(),
        description: z.string().optional(),
        enum: z.array(z.union([z.string(), z.number(), z.boolean()])).optional(),
      }),
    ),
    workspace: z.string().optional(),
    triggers: z.array(z.object({ kind: z.enum(["cron", "message", "event", "webhook"]), detail: z.string() })),
    nextFire: timeSchema.optional(),
    lastRun: runSummarySchema.optional(),
  })
  .openapi("Workflow");

export const personaSchema = z.object(filed).openapi("Persona");

export const formatSchema = z.enum(["md", "yaml", "json"]);
export const sourceSchema = z
  .object({
    ...filed,
    source: z.string(),
    format: formatSchema,
    uneditable: z.string().optional().openapi({ description: "Why the text is left out, and cannot be replaced" }),
    usedBy: z.array(z.string()).openapi({ description: "The workflows that name it" }),
    version: z.string().openapi({ description: "Names the text on disk. Send it back with an edit" }),
  })
  .openapi("Source");

export const checkSchema = z.object({
  diagnostics: z.array(diagnosticSchema),
  graph: graphSchema.optional(),
  name: z.string().openapi({ description: "The name that the text gives" }),
  references: z.array(z.string()).optional().openapi({ description: "What may stand in double braces" }),
});
