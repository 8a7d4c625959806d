import type { RecordWrite } from "../core/task.js";
import type { HookLogEntry } from "../operations/administration.js";
import { backOffMs } from "../system/back-off.js";
import type { HookLog } from "./hook-log.js";

/** A flood that lasts is summed up ever less often, so that it cannot push all else out of the log. */
const PERIODS = { firstMs: 60_000, longestMs: 60 * 60_000 };

type Entry = Omit<HookLogEntry, "time">;

/** Entries that anyone can cause at will. The first of a kind is written at once, and the rest are counted. */
export class RepeatedEntries {
  private readonly kinds = new Map<string, { entry: Entry; count: number; periods: number; endsAt: number }>();

  constructor(private readonly hookLog: Pick<HookLog, "entry">) {}

  /** What to commit now. A caller must not be able to make up new values of `kind`. */
  add(kind: string, entry: Entry, now = performance.now()): RecordWrite[] {
    const known = this.kinds.get(kind);
    if (known) {
      known.count++;
      known.entry = entry;
      return [];
    }
    this.kinds.set(kind, { entry, count: 0, periods: 1, endsAt: now + PERIODS.firstMs });
    return [this.hookLog.entry(entry)];
  }

  /** One entry for each kind that was repeated in a period that is over by `now`. */
  due(now = performance.now()): RecordWrite[] {
    const records: RecordWrite[] = [];
    for (const [kind, known] of this.kinds) {
      if (known.endsAt > now) continue;
      const { entry, count, periods } = known;
      this.kinds.delete(kind);
      if (count === 0) continue;
      records.push(this.hookLog.entry({ ...entry, detail: `${entry.detail} (${count} more like it)` }));
      this.kinds.set(kind, { entry, count: 0, periods: periods + 1, endsAt: now + backOffMs(periods + 1, PERIODS) });
    }
    return records;
  }
}
