import type { Changes } from "../core/event.js";
import type { Run } from "../core/state.js";
import type { Blob, Commit, Enclosures, Filing, RunWrite } from "./store-port.js";

export function filingOf({ status, workspace, wakeAt }: Run, owner: string | null): Filing {
  const lock = status === "running" || status === "waiting" ? workspace : null;
  return { status, owner, lock, wakeAt: wakeAt ?? null };
}

export function isSameFiling(one: Filing, other: Filing): boolean {
  return one.status === other.status && one.owner === other.owner && one.wakeAt === other.wakeAt;
}

/** Joins what the scheduler changed with what the caller enclosed. */
export function commitOf(
  write: Pick<RunWrite, "run" | "base" | "filing">,
  changes: Changes,
  blobs: Blob[],
  enclosures: Enclosures = {},
): Commit {
  return {
    key: enclosures.key,
    handledEvents: enclosures.handledEvents,
    letters: join(enclosures.letters, changes.letters),
    rewrites: join(enclosures.rewrites, changes.rewrites),
    records: join(enclosures.records, changes.records),
    events: join(enclosures.events, changes.events),
    blobs,
    run: {
      run: write.run,
      base: write.base,
      filing: write.filing,
      steps: [...changes.steps.values()],
      items: [...changes.items],
      removed: [...changes.removed],
      attempts: changes.attempts,
      gates: [...changes.gates.values()],
    },
  };
}

function join<T>(first: T[] | undefined, second: T[]): T[] {
  return first ? [...first, ...second] : second;
}
