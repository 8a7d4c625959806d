import { LRUCache } from "lru-cache";
import type { Machine } from "../core/machine.js";
import type { RunIndex, RunWrite } from "./store-port.js";

/** A smaller run is read again in less time than its commit takes. */
const MIN_STEPS = 50;
const BYTES_A_STEP = 2000;
const MAX_BYTES = 64 * 1024 * 1024;
const KEPT_MS = 10 * 60_000;

/** A run in memory, with what the store last had of it. */
export interface Loaded {
  machine: Machine;
  base: RunWrite["base"];
  index?: RunIndex;
}

/** Large runs that wait, kept for a while so that each decision in a map of gates need not read the whole map. */
export class ParkedRuns {
  private readonly runs = new LRUCache<string, Loaded>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ machine }) => machine.steps.size * BYTES_A_STEP + machine.resultLength,
    ttl: KEPT_MS,
    ttlAutopurge: true,
  });

  offer(loaded: Loaded): void {
    const { run, steps } = loaded.machine;
    if (run.status === "waiting" && steps.size >= MIN_STEPS) this.runs.set(run.id, loaded);
  }

  /** Another process may have moved the run on since. Its version tells. */
  take(id: string): Loaded | undefined {
    const loaded = this.runs.get(id);
    this.runs.delete(id);
    return loaded;
  }
}
