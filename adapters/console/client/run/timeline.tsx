import type { ComponentChildren } from "preact";
import { call, type Gate, path, type Reply, type Run, type RunSummary, type Step } from "../api.js";
import { clockOf, dateOf, durationOf, nameOf, wordFor } from "../format.js";
import { ProblemNote } from "../parts/problem.js";
import { StatusDot, type StatusName } from "../parts/status.js";
import { say } from "../preferences.js";
import { useAction } from "../use-action.js";
import { useData } from "../use-data.js";

const PACE_MS = 500;

interface Moment {
  at: number;
  status: StatusName;
  title: string;
  detail?: ComponentChildren;
}

export function triggerOf({ trigger: { source, user } }: RunSummary): string {
  const way = wordFor(say().sources, source);
  return user && !user.operator ? `${way} · ${nameOf(user)}` : way;
}

export function decisionOf({ status, decision }: Gate): string {
  const words = say();
  if (!decision) return words.gateStatus[status];
  const decided = words.decided[decision.choice](nameOf(decision.by));
  return decision.override ? `${decided} (${words.overridden})` : decided;
}

/** All that happened, in order: the trigger, every try and round, the decisions, the end, and each message. */
export function Timeline({ run }: { run: Run }) {
  const words = say();
  const base = path`/api/runs/${run.id}`;
  const live = { follows: { run: run.id }, paceMs: PACE_MS };
  const { data: attempts = [] } = useData<Step[]>(`${base}/tries`, live);
  const { data: gates = [] } = useData<Gate[]>(`${base}/gates`, live);
  const { data: deliveries = [] } = useData<Reply<"deliverySchema">[]>(`${base}/deliveries`, {
    paceMs: PACE_MS,
    pollMs: 2000,
  });
  const resend = useAction();

  const tries = new Map([...attempts, ...run.steps].map((step) => [`${step.round} ${step.attempt} ${step.key}`, step]));
  const ended = run.finishedAt === undefined ? [] : [run.finishedAt];
  const moments: Moment[] = [
    { at: run.createdAt, status: "fired" as const, title: words.triggered, detail: triggerOf(run) },
    // A decision starts steps in the same millisecond, and steps open gates likewise.
    ...gates.flatMap(closingMoments),
    ...[...tries.values()].flatMap(stepMoments),
    ...gates.map(
      ({ openedAt, title, round }): Moment => ({ at: openedAt, status: "waiting", title, detail: words.round(round) }),
    ),
    ...ended.map((at) => ({ at, status: run.status, title: words.ended(words.status[run.status]), detail: run.error })),
    ...deliveries.map(({ createdAt, status, kind, conversation, error }) => ({
      at: createdAt,
      status,
      title: words.delivery(words.noticeKinds[kind], conversation),
      detail: [words.status[status], error].filter(Boolean).join(" · "),
    })),
  ].sort((one, other) => one.at - other.at);

  return (
    <div class="stack">
      <ol class="timeline">
        {moments.map(({ at, status, title, detail }) => (
          <li key={`${at} ${title}`}>
            <time title={dateOf(at)}>{clockOf(at)}</time>
            <StatusDot of={status} />
            <div>
              <strong>{title}</strong> <span class="muted">{detail}</span>
            </div>
          </li>
        ))}
      </ol>
      {deliveries.some(({ status }) => status === "failed") && (
        <div>
          <button type="button" onClick={() => resend.perform(() => call("POST", `${base}/resend`))}>
            {words.resend}
          </button>
        </div>
      )}
      <ProblemNote problem={resend.problem} />
    </div>
  );
}

function stepMoments({ key, kind, status, round, attempt, startedAt, finishedAt, error }: Step): Moment[] {
  if (startedAt === undefined || kind === "gate") return [];
  const words = say();
  const detail = [
    round > 1 && words.round(round),
    attempt > 1 && words.attempt(attempt),
    finishedAt !== undefined && durationOf(finishedAt - startedAt),
    error?.split("\n")[0],
  ];
  return [{ at: startedAt, status, title: key, detail: detail.filter(Boolean).join(" · ") }];
}

function closingMoments(gate: Gate): Moment[] {
  const { expiresAt, status, decision } = gate;
  if (status === "expired") return [{ at: expiresAt, status, title: decisionOf(gate) }];
  if (!decision) return [];
  const look = ({ approve: "done", revise: "revised", reject: "rejected", edit: "revised", answer: "done" } as const)[
    decision.choice
  ];
  return [{ at: decision.at, status: look, title: decisionOf(gate), detail: decision.feedback }];
}
