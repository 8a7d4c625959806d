import type { z } from "@hono/zod-openapi";
import { signal } from "@preact/signals";
import type * as definitionSchemas from "../../http/definition-schemas.js";
import type * as reports from "../../http/report-schemas.js";
import type * as schemas from "../../http/schemas.js";

type Schemas = typeof schemas & typeof definitionSchemas;

/** A reply's type, from the schema that the server declares for it. */
export type Reply<Name extends keyof Schemas> = z.output<Schemas[Name]>;
export type Run = Reply<"runSchema">;
export type RunSummary = Reply<"runSummarySchema">;
export type Step = Reply<"stepSchema">;
export type Gate = Reply<"gateViewSchema">;
export type Graph = Reply<"graphSchema">;
export type Snapshot = Reply<"snapshotSchema">;
export type Workflow = Reply<"workflowSchema">;
export type Diagnostic = Reply<"diagnosticSchema">;
export type Wait = Reply<"waitSchema">;
export type Activity = Reply<"activitySchema">;
export type UsageReport = z.output<typeof reports.usageReportSchema>;
export type Person = z.output<typeof reports.personSchema>;
export type Schedule = z.output<typeof reports.scheduleSchema>;
export type PastDecision = z.output<typeof reports.pastDecisionSchema>;
export type PrunedRun = z.output<typeof reports.prunedRunSchema>;
export type Problem = Reply<"problemSchema">;

/** Unknown until the server has answered. */
export const isSignedIn = signal<boolean | undefined>(undefined);

export class ApiError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export function problemOf(error: unknown): Problem {
  return error instanceof ApiError ? error.problem : { refused: "failed", message: String(error) };
}

/** A path whose interpolated parts stay data. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export function withQuery(base: string, fields: Record<string, string | number | undefined>): string {
  const given = Object.entries(fields).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${base}?${new URLSearchParams(given)}` : base;
}

export const artifactUrl = (run: string, { name, hash }: Snapshot): string =>
  path`/api/runs/${run}/artifacts/${name}?hash=${hash}`;

export async function fetchText(url: string, init?: RequestInit): Promise<string> {
  const unreachable = (): never => {
    throw new ApiError({ refused: "unreachable", message: "" });
  };
  const response = await fetch(url, init).catch(unreachable);
  const text = await response.text().catch(unreachable);
  if (response.ok) return text;
  if (response.status === 401) isSignedIn.value = false;
  // Anything but JSON is a proxy speaking for a server that is down.
  if (response.headers.get("Content-Type") !== "application/json") unreachable();
  throw new ApiError(JSON.parse(text));
}

export async function call<Value>(method: string, url: string, body?: object, headers?: HeadersInit): Promise<Value> {
  return JSON.parse(await fetchText(url, { method, headers, body: JSON.stringify(body) }));
}
