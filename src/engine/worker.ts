import type { RunEvent } from "../core/event.js";
import type { Machine } from "../core/machine.js";
import type { Run, Snapshot } from "../core/state.js";
import { hasWorked } from "../core/step-state.js";
import type { Task } from "../core/task.js";
import { contentHash } from "../system/content-hash.js";
import { LOST_SECRET, LOST_SECRET_ERROR } from "../system/lost-secret.js";
import { ApprovalGuard } from "./approval-guard.js";
import { Attempt, type AttemptDeps, Hopeless, STOPPED } from "./attempt.js";
import { SharedBudgets } from "./shared-budgets.js";
import type { Blob } from "./store-port.js";
import type { Tenancy } from "./workspaces-port.js";

export interface Report {
  event: RunEvent;
  blobs: Blob[];
}

/** Performs the tasks of one run, for as long as this process holds its lease. */
export class Worker {
  readonly hiredAt = performance.now();
  /** An attempt stays here after it ends, until the scheduler has heard of it, so it is never started twice. */
  private readonly attempts = new Map<string, Attempt>();
  private readonly stopping = new Set<Promise<unknown>>();
  private readonly budgets = new SharedBudgets();
  private readonly guard: ApprovalGuard;
  private acquired?: Promise<void> | true;
  private attachmentCount = 0;
  private readonly tenancy: Omit<Tenancy, "read" | "endOf">;

  constructor(
    { plan, steps }: Machine,
    private readonly deps: AttemptDeps,
    private readonly report: (report: Report) => void,
  ) {
    this.guard = new ApprovalGuard(deps.options.workspaces);
    this.tenancy = { hasWorked: hasWorked(steps), isSession: plan.mode === "session" };
  }

  /** Makes what is in flight under the given keys match what the scheduler wants there. */
  match(wanted: ReadonlyMap<string, Task>, keys: Iterable<string>): void {
    const fresh: Task[] = [];
    for (const key of keys) {
      const task = wanted.get(key);
      const attempt = this.attempts.get(key);
      if (task && attempt && isSame(task, attempt.task)) {
        attempt.update(task);
        continue;
      }
      if (attempt) this.stop(attempt);
      if (task) fresh.push(task);
    }
    for (const task of fresh) this.start(task);
  }

  keys(): string[] {
    return [...this.attempts.keys()];
  }

  /** Resolves when all that it had in flight has stopped. */
  async stopAll(): Promise<void> {
    for (const attempt of this.attempts.values()) this.stop(attempt);
    await Promise.all(this.stopping);
  }

  private start(task: Task): void {
    const releaseSlot = task.kind === "step" ? this.deps.reservations.handOver(task.key) : undefined;
    const budget = this.budgets.shareOf(task.kind === "step" ? task.budgets : []);
    const ready = this.obstacles(task);
    const attempt = new Attempt(task, budget, this.deps, task.approvals ? this.whenApproved(task, ready) : ready);
    this.attempts.set(task.key, attempt);
    void attempt.outcome.then(async (outcome) => {
      releaseSlot?.();
      const changedApprovals = task.approvals && (await this.guard.leave(task));
      this.report({ event: { type: "finished", task, outcome, changedApprovals }, blobs: attempt.blobs });
    });
  }

  private async whenApproved(task: Task, ready: Promise<unknown> | undefined): Promise<void> {
    const [problem] = await Promise.all([this.guard.enter(task, ready), ready]);
    // Setting files aside uses none of them.
    if (problem && task.kind !== "wrap-up") throw new Hopeless(problem);
  }

  /** A new round must not share the workspace with a process of the old one. */
  private obstacles({ kind, run }: Task): Promise<unknown> | undefined {
    if (kind === "slot" || kind === "search") return undefined;
    if (kind === "wrap-up") return Promise.all(this.stopping);
    // An answer has brought files, which have to be laid out among the uploads.
    if (this.acquired && run.attachments.length > this.attachmentCount) {
      this.acquired = undefined;
      this.tenancy.hasWorked = true;
    }
    this.attachmentCount = run.attachments.length;
    this.acquired ??= this.acquireWorkspace(run);
    if (this.acquired === true && this.stopping.size === 0) return undefined;
    return Promise.all([this.acquired, ...this.stopping]);
  }

  private async acquireWorkspace(run: Run): Promise<void> {
    const { store, workspaces } = this.deps.options;
    const read = async ({ name, hash }: Snapshot): Promise<Uint8Array> => {
      const bytes = await store.blob(run.id, hash);
      if (!bytes) throw new Error(`the store has lost the attachment ${name}`);
      if (Buffer.from(bytes).includes(LOST_SECRET) && contentHash(bytes) !== hash)
        throw new Hopeless(LOST_SECRET_ERROR);
      return bytes;
    };
    const endOf = async (other: string): Promise<number | undefined> => (await store.header(other))?.run.finishedAt;
    const acquiring = workspaces.acquire(run, { ...this.tenancy, read, endOf });
    // After a failure the next task tries again.
    this.acquired = await acquiring.then(
      () => true as const,
      () => undefined,
    );
    return acquiring;
  }

  private stop(attempt: Attempt): void {
    this.attempts.delete(attempt.task.key);
    if (attempt.isOver) return;
    attempt.stop(STOPPED);
    const stopped: Promise<unknown> = attempt.outcome.then(() => this.stopping.delete(stopped));
    this.stopping.add(stopped);
  }
}

function isSame(one: Task, other: Task): boolean {
  return one.kind === other.kind && one.round === other.round && one.attempt === other.attempt;
}
