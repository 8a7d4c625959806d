import { sumUsage } from "../core/budget.js";
import { type Amounts, type DailyTotal, dayOf, NO_AMOUNTS } from "../engine/usage-totals.js";
import type { Backend } from "./backend.js";
import { knownNames } from "./people.js";

/** One workflow's, person's or agent's use. An agent's `runs`, `failures` and `ms` are of its attempts at steps. */
export interface UsageLine extends Amounts {
  name: string;
  /** Oldest first, and only those with any use. */
  days: DayOfUsage[];
}

export type DayOfUsage = Amounts & { day: string };

export interface UsageReport {
  /** The first day, as YYYY-MM-DD in UTC. */
  since: string;
  total: Amounts;
  days: DayOfUsage[];
  /** The most costly first. */
  workflows: UsageLine[];
  /** A line's `name` is the person's id. */
  people: (UsageLine & { personName?: string })[];
  agents: UsageLine[];
}

export async function usageSince(backend: Backend, time: number): Promise<UsageReport> {
  const since = dayOf(time);
  const totals = await backend.store.totals(since);
  const names = await knownNames(backend);
  const ofAgents = totals.filter(({ agent }) => agent !== "");
  // An agent's attempts lie within a run, so only its tokens and cost add to the run's.
  const ofRuns = totals.map((total) => (total.agent === "" ? total : { ...total, runs: 0, failures: 0, ms: 0 }));
  return {
    since,
    total: sum(ofRuns),
    days: byDay(ofRuns),
    workflows: linesBy("workflow", ofRuns),
    people: linesBy("person", ofRuns).map((line) => ({ ...line, personName: names.get(line.name) })),
    agents: linesBy("agent", ofAgents),
  };
}

function linesBy(field: "workflow" | "person" | "agent", totals: DailyTotal[]): UsageLine[] {
  const tokens = ({ inputTokens, outputTokens }: Amounts): number => inputTokens + outputTokens;
  return groupBy(field, totals)
    .map(([name, group]) => ({ name, ...sum(group), days: byDay(group) }))
    .sort((one, other) => (other.usd ?? 0) - (one.usd ?? 0) || tokens(other) - tokens(one) || other.runs - one.runs);
}

function byDay(totals: DailyTotal[]): DayOfUsage[] {
  return groupBy("day", totals).map(([day, group]) => ({ day, ...sum(group) }));
}

function groupBy(field: "day" | "workflow" | "person" | "agent", totals: DailyTotal[]): [string, DailyTotal[]][] {
  const groups = new Map<string, DailyTotal[]>();
  for (const total of totals) {
    const group = groups.get(total[field]) ?? [];
    group.push(total);
    groups.set(total[field], group);
  }
  return [...groups];
}

function sum(all: Amounts[]): Amounts {
  return all.reduce(
    (before, more) => ({
      runs: before.runs + more.runs,
      failures: before.failures + more.failures,
      ms: before.ms + more.ms,
      ...sumUsage(before, more),
    }),
    NO_AMOUNTS,
  );
}
