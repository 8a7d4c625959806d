import type { Plan } from "../definition/plan.js";
import { ADMINS, OPERATOR, type Run, type Trigger } from "./state.js";
import type { Gate } from "./wait.js";

/** Their callers follow the run themselves. */
const FOLLOWED = new Set(["cli", "library", "mcp"]);

/** What there is to hear of a run. */
export type News =
  /** Its progress, what it has finished, and how it ended. */
  | { about: "progress" }
  /** What `notify` must not see: work that has not been reviewed yet, and a failure. */
  | { about: "draft" | "failure" }
  | { about: "gate" | "reminder"; gate: GateRoute }
  /** An agent's request, or input that a step went without. */
  | { about: "permission" | "warning" }
  /** What a step sends. `notify` is that of the workflow in which the step is written. */
  | { about: "message"; to?: string[]; notify: string[] };

type GateRoute = Pick<Gate, "to" | "approvers" | "barred" | "approvals" | "approvedBy" | "escalation">;
type Route = Pick<Run, "trigger" | "audience" | "reviewers">;

/** Where a new run reports, and who its admins are. */
export function routeOf(plan: Plan, trigger: Trigger, admins: string[]): Pick<Run, "audience" | "reviewers"> {
  const reviewers = involvesAdmins(trigger) ? admins : [];
  if (trigger.conversation !== undefined) return { audience: [trigger.conversation], reviewers };
  if (!isUnasked(trigger)) return { audience: [], reviewers };
  return { audience: plan.notify.length > 0 ? plan.notify : admins, reviewers };
}

/** At the command line, whoever follows a run decides its gates. A program or an MCP host may have nobody to ask. */
export function involvesAdmins({ conversation, source }: Trigger): boolean {
  return conversation !== undefined || source !== "cli";
}

/** No conversation asked for the run, and no caller follows it. */
export function isUnasked({ conversation, source }: Trigger): boolean {
  return conversation === undefined && !FOLLOWED.has(source);
}

/** The conversations that hear a piece of news. Whether each may still be sent anything is checked at delivery. */
export function audienceFor(run: Route, plan: Pick<Plan, "notify">, news: News): string[] {
  const { trigger, audience, reviewers } = run;
  const usual = isUnasked(trigger) && plan.notify.length === 0 ? reviewers : audience;
  switch (news.about) {
    case "progress":
      return usual;
    case "draft":
    case "failure":
      return isUnasked(trigger) ? reviewers : usual;
    case "permission":
    case "warning":
      return trigger.conversation === undefined ? reviewers : [trigger.conversation];
    case "message":
      return news.to ?? [usual, news.notify, plan.notify].find(({ length }) => length > 0) ?? [];
    case "gate":
      return gateAudience(run, news.gate);
    case "reminder":
      return reminderAudience(run, news.gate);
  }
}

/** Whoever resumed a run hears how it ends: in private, if that is not told where they asked. */
export function resumerBeyond({ resumedFrom }: Pick<Run, "resumedFrom">, audience: string[]): string[] {
  if (!resumedFrom) return [];
  const { conversation, inPrivate } = resumedFrom;
  return audience.includes(conversation) || audience.includes(inPrivate) ? [] : [inPrivate];
}

function gateAudience({ trigger, reviewers }: Route, gate: GateRoute): string[] {
  const people = (named: string[]): string[] =>
    named.flatMap((one) => (one === ADMINS ? reviewers : one === OPERATOR ? [] : [one]));
  const escalated = gate.escalation?.isDone ? people(gate.escalation.to) : [];
  if (gate.to) return [...gate.to, ...escalated];
  const approvers = gate.approvers && people(gate.approvers);
  const { conversation, user } = trigger;
  if (conversation === undefined) return [...(approvers ?? reviewers), ...escalated];
  if (conversation !== user?.id && !user?.operator) return [conversation, ...escalated];
  // In a private chat nobody else could press, so the card also goes to those who may.
  const needsOthers = gate.barred !== undefined || (gate.approvals ?? 1) > 1;
  return [conversation, ...(approvers ?? (needsOthers ? reviewers : [])), ...escalated];
}

/** Not those who have approved already, nor an initiator in private who only watches. */
function reminderAudience(run: Route, gate: GateRoute): string[] {
  const { user } = run.trigger;
  const isAdmin = (person: string): boolean =>
    Boolean(gate.approvers?.includes(ADMINS)) && run.reviewers.includes(person);
  const onlyWatches =
    user && (gate.barred === user.id || (gate.approvers && !gate.approvers.includes(user.id) && !isAdmin(user.id)));
  const spared = [...(gate.approvedBy ?? []).map(({ by }) => by.id), ...(onlyWatches ? [user.id] : [])];
  return gateAudience(run, gate).filter((reader) => !spared.includes(reader));
}
