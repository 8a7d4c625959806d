import type { IncomingMessage } from "node:http";
import { unescape as decode } from "node:querystring";
import type { Cuegate } from "../../src/app/app-port.js";
import { type Problem, problem } from "./problem.js";

/** The caller knows one workflow's secret and is not the operator, so it learns the run's id and no more. */
export async function receiveWebhook(
  { triggers }: Cuegate,
  encodedName: string,
  request: IncomingMessage,
  body: Buffer,
): Promise<Problem | { status: number; body: object }> {
  const headers = request.headers as Record<string, string | undefined>;
  const received = await triggers.webhook(decode(encodedName), { headers, body });
  if (received.outcome !== "sent") {
    const { outcome, message } = received;
    return outcome === "ignored" ? { status: 200, body: { outcome, message } } : problem(outcome, message);
  }
  const { answer } = received;
  // A sender takes any other status for a failure, and would go on retrying.
  if (answer.refused === "duplicate") return { status: 200, body: { outcome: "duplicate", id: answer.run } };
  if (answer.refused) return problem(answer.refused, answer.message, { problems: answer.problems });
  const { id, workflow, status } = answer.run;
  return { status: 202, body: { outcome: "started", id, workflow, status } };
}
