import type { ComponentChildren } from "preact";
import { hasEnded } from "../../../../src/core/state.js";
import { type Activity, call, type Gate, type PastDecision, path, type Reply, type Run, type Step } from "../api.js";
import { clockOf, dateOf, durationOf, errorLine, nameOf, tryLabels, wordFor } from "../format.js";
import { ProblemNote } from "../parts/problem.js";
import { StatusDot, type StatusName, statusOfStep } from "../parts/status.js";
import { say } from "../preferences.js";
import { useAction } from "../use-action.js";
import { useData } from "../use-data.js";
import { decisionText, lookOfDecision } from "../waits/outcome.js";

const PACE_MS = 500;

interface Moment {
  at: number;
  status: StatusName;
  title: string;
  detail?: ComponentChildren;
}

export function triggerOf({ trigger: { source, user } }: { trigger: Pick<Run["trigger"], "source" | "user"> }): string {
  const way = wordFor(say().sources, source);
  return user && !user.operator ? `${way} · ${nameOf(user)}` : way;
}

/** All that happened, in order: the trigger, every try and round, the decisions, the end, and each message. */
export function Timeline({ run }: { run: Run }) {
  const words = say();
  const base = path`/api/runs/${run.id}`;
  const live = { follows: { run: run.id }, paceMs: PACE_MS };
  const { data: attempts = [] } = useData<Step[]>(`${base}/tries`, live);
  const { data: gates = [] } = useData<Gate[]>(`${base}/gates`, live);
  const { data: decisions = [] } = useData<PastDecision[]>(`${base}/decisions`, live);
  const { data: log = [] } = useData<Activity[]>(`${base}/milestones`, live);
  const { data: deliveries = [] } = useData<Reply<"deliverySchema">[]>(`${base}/deliveries`, {
    paceMs: PACE_MS,
    pollMs: 2000,
  });
  const resend = useAction();

  const tries = new Map([...attempts, ...run.steps].map((step) => [`${step.round} ${step.attempt} ${step.key}`, step]));
  // A run from before there were logs has only its own ending.
  const ended = run.finishedAt === undefined || log.some(({ status }) => status === run.status) ? [] : [run.finishedAt];
  const logged = logMoments(log);
  const isResume = ({ status }: Moment): boolean => status === "revised";
  const moments: Moment[] = [
    { at: run.createdAt, status: "fired" as const, title: words.triggered, detail: triggerOf(run) },
    // A decision starts steps in the same millisecond, and steps open gates likewise.
    ...logged.filter(isResume),
    ...decisions.flatMap(decisionMoments),
    ...gates.flatMap(({ status, expiresAt: at }) =>
      status === "expired" ? { at, status, title: words.status.expired } : [],
    ),
    ...[...tries.values()].flatMap(stepMoments),
    ...gates.map(
      ({ openedAt, title, round }): Moment => ({ at: openedAt, status: "waiting", title, detail: words.round(round) }),
    ),
    ...logged.filter((moment) => !isResume(moment)),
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
        {moments.map(({ at, status, title, detail }, index) => (
          <li key={`${at} ${index}`}>
            <time title={dateOf(at)}>{clockOf(at)}</time>
            <StatusDot of={status} />
            <div>
              <strong>{title}</strong> <span class="muted">{detail}</span>
            </div>
          </li>
        ))}
      </ol>
      {run.actions.includes("resend") && (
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

function stepMoments(step: Step): Moment[] {
  const { key, title, kind, startedAt, finishedAt, error } = step;
  if (startedAt === undefined || kind === "gate" || kind === "ask") return [];
  const took = finishedAt !== undefined && durationOf(finishedAt - startedAt);
  const detail = [...tryLabels(step), took, error && errorLine(error)].filter(Boolean).join(" · ");
  return [{ at: startedAt, status: statusOfStep(step), title: title ?? key, detail }];
}

/** Every ending, since a resume wipes the last one from the run, and every resume. */
function logMoments(log: Activity[]): Moment[] {
  const words = say();
  let hadEnded = false;
  return log.flatMap(({ type, at, status, error, by, text }): Moment[] => {
    if (type === "told" && by) return [{ at, status: "sent", title: words.said(nameOf(by)), detail: text }];
    if (type !== "run" || !status) return [];
    const isResume = hadEnded;
    hadEnded = hasEnded(status as Run["status"]);
    if (!hadEnded) return isResume ? [{ at, status: "revised", title: words.resumed(1) }] : [];
    const detail = [by && nameOf(by), error && errorLine(error)].filter(Boolean).join(" · ");
    return [{ at, status, title: words.ended(words.status[status]), detail }];
  });
}

function decisionMoments({ decision, request }: PastDecision): Moment[] {
  if (!decision) return [];
  const { at, feedback = request } = decision;
  return [{ at, status: lookOfDecision(decision), title: decisionText(decision), detail: feedback }];
}
