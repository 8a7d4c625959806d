import { setTimeout as sleep } from "node:timers/promises";
import { RecordSpace } from "../../src/engine/record-space.js";
import type { InterfaceServices } from "../../src/operations/operations-port.js";
import { messageOf } from "../../src/system/log.js";
import type { SubAgents } from "./host-port.js";

const SESSIONS = new RecordSpace<true>("openclaw-sessions");
/** The host turns a deletion down while its own upkeep has the session. */
const PAUSES_MS = [1000, 5000, 30_000];

/** Deletes the host's sessions that steps have used. They are recorded, so one left by a crash goes at the next start. */
export class Sessions {
  private readonly deletions = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();

  constructor(
    private readonly services: () => InterfaceServices,
    private readonly subAgents: SubAgents,
  ) {}

  async begin(key: string): Promise<void> {
    await this.services().operations.commit({ records: [SESSIONS.put(key, true)] });
  }

  /** The host has no call that cancels a run, but deleting its session stops it. That takes seconds, so no step waits. */
  end(sessionKey: string): void {
    const deletion = this.remove(sessionKey)
      .catch((error) =>
        this.services().log.warn({ sessionKey }, `a step's session stays until the next start: ${messageOf(error)}`),
      )
      .finally(() => this.deletions.delete(deletion));
    this.deletions.add(deletion);
  }

  async leftOver(): Promise<string[]> {
    return (await this.services().operations.records.list(SESSIONS)).map(({ key }) => key);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.deletions);
  }

  private async remove(key: string, pauses = PAUSES_MS): Promise<void> {
    try {
      await this.subAgents.deleteSession({ sessionKey: key });
    } catch (error) {
      const [pause, ...later] = pauses;
      const mayRetry =
        pause !== undefined && (await sleep(pause, true, { signal: this.closing.signal }).catch(() => false));
      if (!mayRetry) throw error;
      return this.remove(key, later);
    }
    await this.services().operations.commit({ records: [SESSIONS.remove(key)] });
  }
}
