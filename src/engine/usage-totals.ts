import type { RunEvent } from "../core/event.js";
import type { Run, RunStatus, Usage } from "../core/state.js";
import type { Outcome } from "../core/task.js";
import { STOPPED } from "./attempt.js";

export interface Amounts extends Usage {
  runs: number;
  failures: number;
  ms: number;
}

/**
 * What one workflow has used for one person. With an `agent`, it is that agent's tokens and cost, and `runs`,
 * `failures` and `ms` are of its attempts at steps. Without one, they are of whole runs.
 */
export interface Total extends Amounts {
  workflow: string;
  /** Who asked, or else the kind of trigger, such as `cron`. */
  person: string;
  agent: string;
}

export interface DailyTotal extends Total {
  /** YYYY-MM-DD, in UTC. */
  day: string;
}

export const dayOf = (at: number): string => new Date(at).toISOString().slice(0, 10);

export const NO_AMOUNTS: Amounts = { runs: 0, failures: 0, ms: 0, inputTokens: 0, outputTokens: 0 };

interface Happened {
  /** Absent for a run that is being admitted. */
  before: RunStatus | undefined;
  /** For how long a worker had the run, if it now lets go of it. Time at a gate or in a queue is no use of anything. */
  workedMs: number;
  events: RunEvent[];
}

/** What a commit adds to the totals. They are counted as things happen, so that they owe nothing to the history. */
export function totalsOf({ workflow, trigger, status }: Run, { before, workedMs, events }: Happened): Total[] {
  const hasFailed = status !== before && (status === "partial-failed" || status === "interrupted");
  const ofRun = {
    agent: "",
    runs: Number(before === undefined),
    failures: Number(hasFailed),
    ms: Math.round(workedMs),
  };
  const ofAgents = events.flatMap((event) => (event.type === "finished" ? agentTotals(event.outcome) : []));
  const all = ofRun.runs + ofRun.failures + ofRun.ms > 0 ? [ofRun, ...ofAgents] : ofAgents;
  const person = trigger.user?.id ?? trigger.source;
  return all.map((total) => ({ ...NO_AMOUNTS, ...total, ms: Math.round(total.ms), workflow, person }));
}

function agentTotals(outcome: Outcome): Pick<Total, "agent" | "runs" | "failures" | "ms">[] {
  const { agents = [] } = outcome;
  const hasFailed = !outcome.ok && outcome.error !== STOPPED;
  return agents.map(({ agent, ms, usage }, index) => {
    const wasReplaced = index < agents.length - 1;
    return { agent, runs: 1, failures: Number(hasFailed || wasReplaced), ms, ...usage };
  });
}
