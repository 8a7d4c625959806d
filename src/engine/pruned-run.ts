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

/** A gate that needs several approvals has the earlier ones beside its decision. */
type StoredWait = PastDecision & { approvedBy?: Decision[] };

/** What outlives a run. It holds none of the run's inputs, results or files. */
export interface PrunedRun extends Pick<Run, "id" | "workflow" | "status" | "createdAt" | "endedBy"> {
  trigger: Pick<Trigger, "source" | "user">;
  finishedAt: number;
  decisions: PastDecision[];
}

/** Undefined when nobody decided anything, so that runs which need no person leave nothing behind. */
export function prunedRunOf(run: Run, waits: StoredWait[]): PrunedRun | undefined {
  const { id, workflow, status, createdAt, finishedAt = createdAt, endedBy, trigger } = run;
  const decisions = decisionsIn(waits);
  if (decisions.length === 0 && !endedBy) return undefined;
  const { source, user } = trigger;
  return { id, workflow, status, trigger: { source, user }, createdAt, finishedAt, endedBy, decisions };
}

/** One for each person who decided, without the values that they gave. */
export function decisionsIn(waits: StoredWait[]): PastDecision[] {
  return waits.flatMap(({ kind, step, round, status, title, files, request, decision: last, approvedBy = [] }) => {
    const earlier = approvedBy.filter(({ by }) => last?.choice !== "approve" || by.id !== last.by.id);
    return [...earlier, ...(last ? [last] : [])].map(({ choice, by, at, feedback, override }) => {
      return { kind, step, round, status, title, files, request, decision: { choice, by, at, feedback, override } };
    });
  });
}
