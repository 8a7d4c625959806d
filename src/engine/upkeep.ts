import { hasEnded, type Run } from "../core/state.js";
import type { EngineOptions } from "./engine-options.js";
import type { Loops } from "./loops.js";

/** A worker's death and a change of the clock make no commit, so they are looked for this often. */
const SWEEP_MS = 1000;
const PRUNE_DELAY_MS = 1000;
const PRUNE_AGED_EVERY_MS = 60 * 60_000;
/** Longer than any platform redelivers an update, and than a webhook's sender retries. */
const INBOX_KEPT_MS = 7 * 24 * 60 * 60_000;

/** What the engine does unasked: taking up unattended runs, keeping deadlines and pruning history. */
export class Upkeep {
  isServing = false;
  private timer?: NodeJS.Timeout;
  private timerAt = Number.POSITIVE_INFINITY;
  private sweeping?: { again: boolean };
  private readonly unpruned = new Set<string>();
  private pruneTimer?: NodeJS.Timeout;
  private prunedAgedAt = Number.NEGATIVE_INFINITY;
  private isClosed = false;

  constructor(
    private readonly options: EngineOptions,
    private readonly loops: Loops,
  ) {}

  async serve(): Promise<void> {
    this.isServing = true;
    await this.sweep();
  }

  /** Looks after what follows once a run's status or deadline has changed. */
  afterCommit({ status, workflow, workspace, wakeAt }: Run): void {
    if (wakeAt !== undefined && (this.isServing || status === "running")) this.sweepBy(wakeAt);
    if (!hasEnded(status)) return;
    this.loops.promote(workspace);
    this.unpruned.add(workflow);
    if (this.isClosed) return;
    this.pruneTimer ??= setTimeout(() => this.loops.inBackground(() => this.prune()), PRUNE_DELAY_MS).unref();
  }

  requestSweep(): void {
    this.loops.inBackground(() => this.sweep());
  }

  close(): void {
    this.isClosed = true;
    this.isServing = false;
    clearTimeout(this.timer);
    clearTimeout(this.pruneTimer);
  }

  async prune(): Promise<void> {
    this.pruneTimer = undefined;
    const { store, config, workspaces } = this.options;
    const workflows = [...this.unpruned];
    this.unpruned.clear();
    // A run is kept for its caller to read, even with a history of 0, until the next one ends.
    const keep = Math.max(config().history, 1);
    for (const workflow of workflows) await store.pruneRuns(workflow, keep, workspaces.release);
  }

  private async sweep(): Promise<void> {
    if (this.sweeping) this.sweeping.again = true;
    if (this.sweeping || this.isClosed) return;
    const { store, now } = this.options;
    const sweeping = { again: false };
    this.sweeping = sweeping;
    let nextAt = now() + SWEEP_MS;
    try {
      const { runs, nextWakeAt = nextAt } = await store.unattended(now());
      await Promise.all(runs.map((run) => this.loops.reconcileRun(run)));
      await Promise.all(this.loops.held().map((loop) => loop.refresh()));
      // A deadline that is still in the past is either a backlog or another worker's to keep.
      nextAt = Math.min(nextAt, Math.max(nextWakeAt, now() + 20));
      await this.pruneAged();
    } finally {
      this.sweeping = undefined;
      if (sweeping.again) this.sweepBy(now());
      else if (this.isServing || this.loops.held().length > 0) this.sweepBy(nextAt);
    }
  }

  private sweepBy(at: number): void {
    const now = this.options.now();
    const when = Math.min(at, now + SWEEP_MS);
    if (this.isClosed || (this.timer && when >= this.timerAt)) return;
    clearTimeout(this.timer);
    this.timerAt = when;
    this.timer = setTimeout(
      () => {
        this.timer = undefined;
        this.requestSweep();
      },
      Math.max(0, when - now),
    ).unref();
  }

  private async pruneAged(): Promise<void> {
    const now = this.options.now();
    if (!this.isServing || Math.abs(now - this.prunedAgedAt) < PRUNE_AGED_EVERY_MS) return;
    this.prunedAgedAt = now;
    await this.options.store.pruneAged(now, now - INBOX_KEPT_MS);
  }
}
