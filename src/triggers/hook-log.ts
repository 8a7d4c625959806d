import type { RecordWrite } from "../core/task.js";
import { HOOK_LOG, type HookLogEntry } from "../operations/administration.js";
import type { Operations } from "../operations/operations-port.js";

const KEPT = 1000;
const MAX_DETAIL = 500;

/** Writes the log of what fired and why not. Entries are committed with what they describe. */
export class HookLog {
  private written = 0;
  private trimmedAt = 0;

  constructor(private readonly operations: Operations) {}

  entry(entry: Omit<HookLogEntry, "time">): RecordWrite {
    const time = new Date().toISOString();
    const key = `${time} ${String(this.written++).padStart(12, "0")}`;
    // First, because a secret that is cut in two would no longer be found.
    const { detail, ...rest } = this.operations.withoutSecrets(entry);
    return HOOK_LOG.put(key, { time, ...rest, detail: detail.slice(0, MAX_DETAIL) });
  }

  async trim(): Promise<void> {
    if (this.written - this.trimmedAt < KEPT / 10) return;
    this.trimmedAt = this.written;
    const { records } = this.operations;
    const oldest = (await records.list(HOOK_LOG, { descending: true, limit: KEPT }))[KEPT - 1];
    if (oldest) await records.clear(HOOK_LOG, { before: oldest.key });
  }
}
