import type { RecordWrite } from "../core/task.js";
import type { Store } from "../engine/store-port.js";
import type { HookLogEntry } from "./triggers-port.js";

const SPACE = "hook-log";
const KEPT = 1000;

/** The log of what fired and why not. Entries are committed with what they describe. */
export class Journal {
  private written = 0;

  constructor(private readonly store: Store) {}

  entry(entry: Omit<HookLogEntry, "time">): RecordWrite {
    const time = new Date().toISOString();
    const key = `${time} ${String(this.written++).padStart(12, "0")}`;
    return { space: SPACE, key, value: { time, ...entry, detail: entry.detail.slice(0, 500) } };
  }

  async read(limit: number): Promise<HookLogEntry[]> {
    const records = await this.store.records(SPACE, { descending: true, limit });
    return records.map(({ value }) => value as unknown as HookLogEntry);
  }

  private trimmedAt = 0;

  async trim(): Promise<void> {
    if (this.written - this.trimmedAt < KEPT / 10) return;
    this.trimmedAt = this.written;
    const oldest = (await this.store.records(SPACE, { descending: true, limit: KEPT }))[KEPT - 1];
    if (oldest) await this.store.clearRecords(SPACE, { before: oldest.key });
  }
}
