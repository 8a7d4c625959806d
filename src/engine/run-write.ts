import type { Activity } from "../core/activity.js";
import type { Changes } from "../core/event.js";
import type { Run } from "../core/state.js";
import type { Blob, Commit, ExtraWrites, RunIndex, RunWrite } from "./store-port.js";

export function indexOf({ status, workspace, wakeAt }: Run, owner: string | null): RunIndex {
  const lock = status === "running" || status === "waiting" ? workspace : null;
  return { status, owner, lock, wakeAt: wakeAt ?? null };
}

/** Undefined when nothing in it has changed. */
export function indexChanges(before: RunIndex | undefined, now: RunIndex): Partial<RunIndex> | undefined {
  if (!before) return now;
  const changed = Object.entries(now).filter(([name, value]) => value !== before[name as keyof RunIndex]);
  return changed.length > 0 ? Object.fromEntries(changed) : undefined;
}

/** Joins what the scheduler changed with what the caller and the steps add. */
export function commitOf(
  write: Pick<RunWrite, "run" | "base" | "index">,
  changes: Changes,
  { blobs, activity }: { blobs: Blob[]; activity: Activity[] },
  extraWrites: ExtraWrites = {},
): Commit {
  return {
    key: extraWrites.key,
    handledEvents: extraWrites.handledEvents,
    outbox: join(extraWrites.outbox, changes.outbox),
    rewrites: join(extraWrites.rewrites, changes.rewrites),
    records: join(extraWrites.records, changes.records),
    events: join(extraWrites.events, changes.events),
    blobs,
    activity: { run: write.run.id, entries: [...activity, ...changes.activity] },
    run: {
      run: write.run,
      base: write.base,
      index: write.index,
      steps: [...changes.steps.values()],
      items: [...changes.items],
      removed: [...changes.removed],
      attempts: changes.attempts,
      waits: [...changes.waits.values()],
    },
  };
}

function join<T>(first: T[] | undefined, second: T[]): T[] {
  return first ? [...first, ...second] : second;
}
