import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { postCheckoutNotes, postProgress } from "../core/announce.js";
import { involvesAdmins } from "../core/audience.js";
import { createMachine } from "../core/create-machine.js";
import type { Changes, RunEvent, World } from "../core/event.js";
import type { Machine } from "../core/machine.js";
import type { Run } from "../core/state.js";
import type { Task } from "../core/task.js";
import type { AgentRequest } from "../core/wait.js";
import type { Plan } from "../definition/plan.js";
import type { AttemptDeps, RequestResult } from "./attempt.js";
import { transitionFully } from "./computations.js";
import { type Lease, type LeaseFacts, type LeaseTerms, leaseTerms } from "./lease.js";
import type { Loaded } from "./parked-runs.js";
import { ReportQueue } from "./report-queue.js";
import type { Applied, LoopHost, Request } from "./run-loop-port.js";
import { commitOf, indexChanges, indexOf } from "./run-write.js";
import { Reservations } from "./slots.js";
import type { Blob, Committed, ExtraWrites, RunIndex } from "./store-port.js";
import { totalsOf } from "./usage-totals.js";
import { type Report, Worker } from "./worker.js";

/** What goes into one commit. */
interface Batch {
  events: RunEvent[];
  intent: LeaseFacts["intent"];
  blobs: Blob[];
  extraWrites?: ExtraWrites;
}

const CATCH_UP: Batch = { events: [], intent: "update", blobs: [] };

function batchOf({ event, claim, extraWrites, blobs = [] }: Request): Batch {
  return { events: [event], intent: claim ? "claim" : "update", blobs, extraWrites };
}

/** Applies events to one run, one commit at a time. It lives only while it has a request or the lease. */
export class RunLoop {
  private loaded?: Loaded;
  private worker?: Worker;
  private hasClaimed = false;
  private readonly reservations: Reservations;
  /** How to wake the attempts that wait for a person, by the token of the wait. */
  private readonly askers = new Map<string, () => void>();
  private readonly reports: ReportQueue;
  private queue: Promise<unknown> = Promise.resolve();
  private queued = 0;
  private readonly idleWaiters: (() => void)[] = [];

  constructor(
    readonly id: string,
    private readonly host: LoopHost,
  ) {
    this.reservations = new Reservations(host.slots);
    this.reports = new ReportQueue({
      inTurn: (work) => this.inTurn(work),
      commit: (reports) => this.commitReports(reports),
      isClosing: host.isClosing,
      onError: (message) => host.options.log.error({ run: id }, message),
    });
  }

  get holdsLease(): boolean {
    return this.worker !== undefined;
  }

  apply(request: Request): Promise<Applied> {
    return this.inTurn(() => this.applyUntilSettled(batchOf(request)));
  }

  /** Commits a new run. `locked` also covers a number that another process has just taken. */
  admit(run: Run, plan: Plan, number: number, request: Request): Promise<Applied> {
    return this.inTurn(async () => {
      if (this.worker) return { problem: "locked" };
      const machine = createMachine(plan, { run, steps: new Map(), items: new Map() }, this.world(false));
      postCheckoutNotes(machine);
      postProgress(machine);
      const loaded = { machine, base: { number, ...this.host.plans.freeze(plan) } };
      const result = await this.applyOnce(loaded, "free", batchOf(request));
      return result === "conflict" ? { problem: "locked" } : result;
    });
  }

  /** Catches up with what another process committed to a run that this one executes. */
  refresh(): Promise<void> {
    return this.inTurn(async () => {
      // A request that was refused may have read the changes without acting on them.
      const isBehind = Boolean(this.loaded?.machine.changes.tasks.size) || (await this.isStale());
      if (this.worker && isBehind) await this.applyUntilSettled(CATCH_UP);
    });
  }

  /** Stops what is in flight and gives the lease up, leaving the run as a crash would after its recovery. */
  async abandon(): Promise<void> {
    await this.inTurn(async () => {
      if (!this.worker) return;
      try {
        await this.reports.flush();
      } finally {
        this.dismissWorker();
      }
    });
    await this.inTurn(() => {
      this.loaded = undefined;
      return this.applyUntilSettled(CATCH_UP);
    });
  }

  whenThrough(): Promise<unknown> {
    return this.queue;
  }

  whenIdle(): Promise<void> {
    if (this.queued === 0 && !this.worker) return Promise.resolve();
    return new Promise((resolve) => this.idleWaiters.push(resolve));
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    this.queued += 1;
    const result = this.queue.then(work);
    const leave = (): void => {
      if (--this.queued > 0 || this.worker) return;
      if (this.loaded) this.host.parked.offer(this.loaded);
      this.loaded = undefined;
      this.reservations.releaseUnless(() => false);
      this.host.onIdle(this.id);
      for (const resolve of this.idleWaiters.splice(0)) resolve();
    };
    this.queue = result.then(leave, () => {
      // Work that threw may have left the run half changed.
      if (!this.worker) this.loaded = undefined;
      leave();
    });
    return result;
  }

  private async commitReports(reports: Report[]): Promise<void> {
    const events = reports.map(({ event }) => event);
    const blobs = reports.flatMap((report) => report.blobs);
    if (this.worker) await this.applyUntilSettled({ events, intent: "update", blobs }, this.worker);
  }

  private async applyUntilSettled(batch: Batch, reporter?: Worker): Promise<Applied> {
    for (let conflicts = 0; ; ) {
      const isCached = this.loaded !== undefined;
      const loaded = this.loaded ?? (await this.unpark()) ?? (await this.load());
      if (!loaded) return { problem: "unknown-run" };
      // Results from a lease that has been lost are dropped.
      if (reporter && reporter !== this.worker) return { run: loaded.machine.run };
      const lease = await this.leaseOf(loaded);
      if (lease === "orphaned" && batch.events[0]?.type !== "cancel") {
        await this.applyOnce(loaded, lease, { events: [{ type: "recover" }], intent: "take-over", blobs: [] });
        continue;
      }
      const result = await this.applyOnce(loaded, lease, batch);
      if (result !== "conflict") {
        if (result.problem && result.problem !== "duplicate" && isCached && (await this.isStale())) continue;
        return result;
      }
      const verdict = await this.afterConflict(loaded, ++conflicts, batch.extraWrites);
      if (verdict) return verdict;
    }
  }

  private async afterConflict(
    loaded: Loaded,
    conflicts: number,
    extraWrites?: ExtraWrites,
  ): Promise<Applied | undefined> {
    const { store } = this.host.options;
    const now = await store.header(this.id);
    // With the version unmoved, it was the workspace or a record of the caller's that did not fit.
    const isUnmoved = "version" in loaded.base && now?.version === loaded.base.version;
    if (isUnmoved && (loaded.index?.lock === null || extraWrites?.records)) return { run: now.run, problem: "locked" };
    // A busy holder commits faster than anyone else can load, so it is made to pause. It backs off for longer.
    if (!this.worker && now?.owner && conflicts > 1) await store.nudge(this.id);
    else if (this.worker || conflicts > 1)
      await sleep((this.worker ? 10 : 0) + Math.random() * Math.min(conflicts * 5, 100));
    return undefined;
  }

  private async unpark(): Promise<Loaded | undefined> {
    this.loaded = this.host.parked.take(this.id);
    if (!this.loaded || (await this.isStale())) return undefined;
    const { run } = this.loaded.machine;
    if (involvesAdmins(run.trigger)) run.reviewers = await this.host.admins();
    return this.loaded;
  }

  private async load(): Promise<Loaded | undefined> {
    const stored = await this.host.options.store.load(this.id);
    if (this.worker && stored?.owner !== (await this.host.workerId())) this.dismissWorker();
    if (!stored) return undefined;
    if (involvesAdmins(stored.run.trigger)) stored.run.reviewers = await this.host.admins();
    const machine = createMachine(await this.host.plans.get(stored.planHash), stored, this.world(false));
    // What is in flight may have been stopped or replaced meanwhile.
    for (const key of this.worker?.keys() ?? []) machine.changes.tasks.add(key);
    this.loaded = { machine, base: { version: stored.version }, index: indexOf(stored.run, stored.owner) };
    return this.loaded;
  }

  private async isStale(): Promise<boolean> {
    const base = this.loaded?.base;
    const header = await this.host.options.store.header(this.id);
    if (base && "version" in base && base.version === header?.version) return false;
    this.loaded = undefined;
    return true;
  }

  private async leaseOf({ index }: Loaded): Promise<Lease> {
    if (this.worker) return "mine";
    if (!index?.owner) return "free";
    const isAlive =
      index.owner !== (await this.host.workerId()) && (await this.host.options.store.isAlive(index.owner));
    return isAlive ? "other" : "orphaned";
  }

  private async termsFor(lease: Lease, wanted: LeaseFacts["intent"], plan: Plan): Promise<LeaseTerms> {
    const { host, hasClaimed } = this;
    const intent = wanted === "claim" && !(await host.accepts(plan)) ? "update" : wanted;
    const process = host.isClosing() ? "closing" : host.options.executes() ? "executing" : "commands-only";
    return leaseTerms({ lease, intent, hasClaimed, process });
  }

  private async applyOnce(loaded: Loaded, lease: Lease, batch: Batch): Promise<Applied | "conflict"> {
    const { machine } = loaded;
    const { run, plan } = machine;
    const { claims, startsSteps, holder } = await this.termsFor(lease, batch.intent, plan);
    const result = await transitionFully(
      machine,
      batch.events,
      this.world(startsSteps),
      this.host.options.config().timezone,
    );
    if (result.objection) return { run, problem: result.objection };

    const { changes } = result;
    if (machine.plan !== plan) loaded.base = { ...loaded.base, edited: this.host.plans.freeze(machine.plan) };
    // A step between two attempts has no task, and keeps the lease for the next.
    const holds = holder === "this-process" && (machine.tasks.size > 0 || (startsSteps && machine.busy.size > 0));
    const other = holder === "unchanged" && run.status === "running" ? loaded.index?.owner : undefined;
    const index = indexOf(run, holds ? await this.host.workerId() : (other ?? null));
    const committed = await this.commit(loaded, index, changes, batch);
    if (committed !== "committed") return committed === "conflict" ? committed : { problem: committed };
    this.hasClaimed = claims;
    if (holds) this.dispatch(machine, changes);
    else this.dismissWorker();
    this.reservations.releaseUnless((key) => holds && machine.tasks.get(key)?.kind === "slot");
    for (const [token, wake] of this.askers) if (!machine.waits.has(token)) wake();
    return { run: { ...run }, waits: changes.waits };
  }

  private async commit(loaded: Loaded, index: RunIndex, changes: Changes, batch: Batch): Promise<Committed> {
    const { machine, base } = loaded;
    const write = { run: machine.run, base, index: indexChanges(loaded.index, index) };
    if (!write.index && changes.steps.size === 0 && batch.events.every(({ type }) => type === "tick"))
      return "committed";
    // Until the commit succeeds, the run in memory is ahead of the store.
    this.loaded = undefined;
    const activity = this.host.activity.take(this.id);
    const isLettingGo = this.worker !== undefined && index.owner === null;
    const workedMs = isLettingGo ? performance.now() - (this.worker?.hiredAt ?? 0) : 0;
    const totals = totalsOf(machine.run, { before: loaded.index?.status, workedMs, events: batch.events });
    const commit = { ...commitOf(write, changes, { ...batch, activity }, batch.extraWrites), totals };
    try {
      const committed = await this.host.publish(commit);
      const version = "version" in base ? base.version + 1 : 1;
      if (committed === "committed") this.loaded = { machine, base: { version }, index };
      return committed;
    } finally {
      if (!this.loaded) this.host.activity.putBack(this.id, activity);
    }
  }

  private dispatch(machine: Machine, changes: Changes): void {
    const { tasks } = machine;
    const keys = this.worker ? changes.tasks : tasks.keys();
    this.worker ??= this.hireWorker(machine);
    this.worker.match(tasks, keys);
  }

  private hireWorker(machine: Machine): Worker {
    const { options, activity } = this.host;
    const report = (one: Report): void => {
      if (this.worker === worker) this.reports.add(one);
    };
    const deps: AttemptDeps = {
      options,
      activity,
      reservations: this.reservations,
      ask: (task, request, signal) => this.ask(worker, task, request, signal),
      decline: (task, heard) => report({ event: { type: "unheard", task, heard }, blobs: [] }),
    };
    const worker: Worker = new Worker(machine, deps, report);
    return worker;
  }

  /** The answer may be committed by another process, so it is read from the store once the wait has closed. */
  private async ask(worker: Worker, task: Task, request: AgentRequest, signal: AbortSignal): Promise<RequestResult> {
    if (signal.aborted) return {};
    const { store, isAttended } = this.host.options;
    const token = newToken();
    const events = [{ type: "request", task, token, request, isAttended } as const];
    let allowed: string[] | undefined;
    let wake = (): void => {};
    const closed = new Promise<void>((resolve) => {
      wake = resolve;
    });
    signal.addEventListener("abort", wake);
    try {
      await this.inTurn(async () => {
        allowed = (await this.applyUntilSettled({ events, intent: "update", blobs: [] }, worker)).run?.allowed;
        if (this.worker === worker && this.loaded?.machine.waits.has(token)) this.askers.set(token, wake);
        else wake();
      });
      await closed;
    } finally {
      this.askers.delete(token);
      signal.removeEventListener("abort", wake);
    }
    return signal.aborted ? {} : { wait: await store.wait(token), allowed };
  }

  private dismissWorker(): void {
    const { worker } = this;
    this.worker = undefined;
    if (worker) void this.inTurn(() => worker.stopAll());
  }

  private world(executes: boolean): World {
    const { now, backoffMs } = this.host.options;
    return { now: now(), newToken, executes, backoffMs, takeSlot: this.reservations.take };
  }
}

function newToken(): string {
  return randomBytes(12).toString("base64url");
}
