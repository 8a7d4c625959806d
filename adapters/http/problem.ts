import type { Refusal, RefusalCode } from "../../src/engine/command.js";
import { messageOf } from "../../src/system/log.js";
import type { Site } from "./site.js";

/** The status of every refusal: the engine's, then this adapter's own. */
export const STATUSES = {
  duplicate: 409,
  "unknown-workflow": 404,
  "broken-workflow": 422,
  disabled: 409,
  "not-allowed": 403,
  "bad-inputs": 400,
  "not-configured": 422,
  busy: 409,
  "queue-full": 429,
  "unknown-run": 404,
  "unknown-step": 400,
  "unknown-gate": 409,
  "no-open-gate": 409,
  "several-gates": 409,
  decided: 409,
  superseded: 409,
  changed: 409,
  "bad-answer": 400,
  "already-approved": 409,
  unchanged: 409,
  expired: 409,
  "not-approver": 403,
  initiator: 403,
  "needs-override": 403,
  "choice-not-offered": 400,
  "needs-feedback": 400,
  "bad-message": 400,
  "no-agent": 409,
  "several-questions": 409,
  "already-ended": 409,
  "not-renamed": 409,
  "not-resumable": 409,
  "approved-by-others": 403,
  "unknown-schedule": 404,
  "not-owner": 403,
  "too-many-schedules": 429,
  "schedule-too-often": 400,
  "schedule-too-long": 413,
  "schedule-past": 400,

  malformed: 400,
  unauthorised: 401,
  "foreign-host": 403,
  "foreign-origin": 403,
  withheld: 403,
  "not-found": 404,
  "wrong-method": 405,
  "too-large": 413,
  "invalid-definition": 422,
  "name-taken": 409,
  "changed-on-disk": 409,
  "not-deletable": 409,
  "not-editable": 409,
  failed: 500,
} as const satisfies Record<RefusalCode, number> & Record<string, number>;

export type ProblemCode = keyof typeof STATUSES;
export type Problem = Omit<Refusal, "refused"> & { refused: ProblemCode };

export function problem(refused: ProblemCode, message: string, more: Partial<Problem> = {}): Problem {
  return { refused, message, ...more };
}

export function isProblem(value: unknown): value is Problem {
  return typeof value === "object" && value !== null && "refused" in value && value.refused !== undefined;
}

/** Logs a fault of ours, such as a full disk, and words it without a stack. */
export function failure({ app }: Site, error: unknown): Problem {
  const message = `The request failed: ${messageOf(error)}`;
  app.log.error({}, message);
  return problem("failed", message);
}
