import pLimit from "p-limit";
import { hasEnded, isCheckoutOver, type Run } from "../core/state.js";
import { messageOf } from "../system/log.js";
import type { EngineOptions } from "./engine-options.js";
import type { Loops } from "./loops.js";
import { passOnEvents } from "./pass-on-events.js";

/** A worker's death and a change of the clock make no commit, so they are looked for this often. */
const SWEEP_MS = 1000;
const PRUNE_DELAY_MS = 1000;
const PRUNE_AGED_EVERY_MS = 60 * 60_000;
/** A backlog of old runs must not hold up a shutdown. The next process takes up what is left. */
const PRUNE_AFTER_CLOSE_MS = 5000;
const DAY_MS = 24 * 60 * 60_000;
/** Longer than any platform redelivers an update, and than a webhook's sender retries. */
const INBOX_KEPT_MS = 7 * DAY_MS;

/** What the engine does unasked: taking up unattended runs, keeping deadlines and pruning history. */
export class Upkeep {
  isServing = false;
  private timer?: NodeJS.Timeout;
  private timerAt = Number.POSITIVE_INFINITY;
  private passing?: { again: boolean };
  private sweeping?: { again: boolean };
  private readonly unpruned = new Set<string>();
  private pruneTimer?: NodeJS.Timeout;
  private prunedAgedAt = Number.NEGATIVE_INFINITY;
  private readonly onePruning = pLimit(1);
  private stopsPruningAt = Number.POSITIVE_INFINITY;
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
  afterCommit(run: Run): void {
    const { id, status, workflow, workspace, wakeAt } = run;
    if (wakeAt !== undefined && (status === "running" || this.loops.wants(id))) this.sweepBy(wakeAt);
    if (!hasEnded(status)) return;
    this.loops.promote(workspace);
    if (isCheckoutOver(run)) this.loops.inBackground(() => this.release(run));
    this.unpruned.add(workflow);
    if (this.isClosed) return;
    this.pruneTimer ??= setTimeout(() => this.loops.inBackground(() => this.prune()), PRUNE_DELAY_MS).unref();
  }

  /** A whole sweep is not needed for an event, and would make it wait for what else is due. */
  passOnEvents(): void {
    if (this.passing) this.passing.again = true;
    if (this.passing || this.isClosed) return;
    const passing = { again: true };
    this.passing = passing;
    this.loops.inBackground(async () => {
      try {
        while (passing.again) {
          passing.again = false;
          await passOnEvents(this.options, this.loops);
        }
      } finally {
        this.passing = undefined;
      }
    });
  }

  requestSweep(): void {
    this.loops.inBackground(() => this.sweep());
  }

  close(): void {
    this.isClosed = true;
    this.stopsPruningAt = performance.now() + PRUNE_AFTER_CLOSE_MS;
    this.isServing = false;
    clearTimeout(this.timer);
    clearTimeout(this.pruneTimer);
  }

  /** One pass at a time, so that two do not go for the same runs. */
  prune(): Promise<void> {
    clearTimeout(this.pruneTimer);
    this.pruneTimer = undefined;
    return this.onePruning(async () => {
      for (const workflow of this.unpruned) {
        this.unpruned.delete(workflow);
        await this.pruneRuns(workflow);
      }
    });
  }

  private async pruneRuns(workflow: string): Promise<void> {
    const { store, config, now } = this.options;
    const { history, historyDays } = config();
    // A run is kept for its caller to read, even with a history of 0, until the next one ends.
    const rule = { keep: Math.max(history, 1), endedBy: now() - historyDays * DAY_MS };
    while (performance.now() < this.stopsPruningAt) {
      const { runs, hasMore } = await store.pruneRuns(workflow, rule);
      for (const run of runs) await this.release(run);
      if (!hasMore) return;
    }
  }

  private async release(run: Run): Promise<void> {
    const { workspaces, log } = this.options;
    await workspaces.release(run).catch((error) => {
      log.warn({ run: run.id }, `the files of ${run.id} could not be removed: ${messageOf(error)}`);
    });
  }

  /** A process may die between a run's end and the removal of its checkout. */
  private async releaseLeftCheckouts(): Promise<void> {
    for (const id of this.options.workspaces.checkouts()) {
      const header = await this.options.store.header(id);
      if (header && isCheckoutOver(header.run)) await this.release(header.run);
    }
  }

  private async sweep(): Promise<void> {
    if (this.sweeping) this.sweeping.again = true;
    if (this.sweeping || this.isClosed) return;
    const { store, now } = this.options;
    const sweeping = { again: false };
    this.sweeping = sweeping;
    let nextAt = now() + SWEEP_MS;
    try {
      if (this.isServing) this.passOnEvents();
      const { runs, nextWakeAt = nextAt } = await store.unattended(now());
      await Promise.all(runs.map((run) => this.loops.reconcileRun(run)));
      await Promise.all(this.loops.held().map((loop) => loop.refresh()));
      // A deadline that is still in the past is either a backlog or another worker's to keep.
      nextAt = Math.min(nextAt, Math.max(nextWakeAt, now() + 20));
      this.pruneAged();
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

  /** Runs grow old with no commit to say so, and so a bot looks at every workflow now and then. */
  private pruneAged(): void {
    const { store } = this.options;
    const now = this.options.now();
    if (!this.isServing || Math.abs(now - this.prunedAgedAt) < PRUNE_AGED_EVERY_MS) return;
    this.prunedAgedAt = now;
    this.loops.inBackground(async () => {
      for (const workflow of await store.workflowsRun()) this.unpruned.add(workflow);
      await this.prune();
      await this.releaseLeftCheckouts();
      await store.pruneAged(now, now - INBOX_KEPT_MS);
    });
  }
}
