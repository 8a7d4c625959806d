import type { Run, Snapshot, Trigger } from "../core/state.js";
import type { Decision, WaitBase } from "../core/wait.js";

/** A wait that a person answered: what was put to them, and what they said. */
export interface PastDecision extends Pick<WaitBase, "step" | "round" | "status"> {
  kind: string;
  /** A gate's title and the files that it showed, or an agent's request. */
  title?: string;
  files?: Snapshot[];
  request?: string;
  decision?: Decision<string>;
}

/** What outlives a run. It holds none of the run's inputs, results or files. */
export interface PrunedRun extends Pick<Run, "id" | "workflow" | "status" | "createdAt" | "endedBy"> {
  trigger: Pick<Trigger, "source" | "user">;
  finishedAt: number;
  decisions: PastDecision[];
}

/** Undefined when nobody decided anything, so that runs which need no person leave nothing behind. */
export function prunedRunOf(run: Run, waits: PastDecision[]): PrunedRun | undefined {
  const { id, workflow, status, createdAt, finishedAt = createdAt, endedBy, trigger } = run;
  const decisions = waits.flatMap(({ kind, step, round, status, title, files, request, decision }) => {
    if (!decision) return [];
    const { choice, by, at, feedback, override } = decision;
    return [{ kind, step, round, status, title, files, request, decision: { choice, by, at, feedback, override } }];
  });
  if (decisions.length === 0 && !endedBy) return undefined;
  const { source, user } = trigger;
  return { id, workflow, status, trigger: { source, user }, createdAt, finishedAt, endedBy, decisions };
}
