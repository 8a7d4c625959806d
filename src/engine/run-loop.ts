import { randomBytes } from "node:crypto";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { postProgress } from "../core/announce.js";
import type { Changes, Objection, RunEvent, World } from "../core/event.js";
import { createMachine, type Machine } from "../core/machine.js";
import type { Gate, Run } from "../core/state.js";
import { transition } from "../core/transition.js";
import type { Plan } from "../definition/plan.js";
import { messageOf } from "../system/log.js";
import type { AskPermission } from "./attempt.js";
import type { EngineOptions } from "./engine-options.js";
import type { Publish } from "./engine-port.js";
import type { Plans } from "./plans.js";
import { commitOf, indexOf, isSameIndex } from "./run-write.js";
import type { Blob, ExtraWrites, RunIndex, RunWrite } from "./store-port.js";
import { type Report, standingOf, Worker } from "./worker.js";

const RETRY_COMMIT_MS = 1000;

/** What the loops of one engine share. */
export interface LoopHost {
  options: EngineOptions;
  plans: Plans;
  publish: Publish;
  ask: AskPermission;
  workerId(): Promise<string>;
  /** Whether this process should execute the plan's steps. */
  accepts(plan: Plan): Promise<boolean>;
  isClosing(): boolean;
  onIdle(loop: RunLoop): void;
}

export interface Request {
  event: RunEvent;
  extraWrites?: ExtraWrites;
  /** Execute the run's steps here, unless a live worker has them. */
  claim: boolean;
}

export type Applied =
  | { run: Run; gates: Gate[]; problem?: undefined }
  /** `locked`: the event would have the run take a workspace that another run holds. */
  | { run?: Run; problem: Objection | "unknown-run" | "duplicate" | "locked" };

interface Loaded {
  machine: Machine;
  base: RunWrite["base"];
  index?: RunIndex;
}

/** Applies events to one run, one commit at a time. It is in memory only while it has a request or the lease. */
export class RunLoop {
  private loaded?: Loaded;
  private worker?: Worker;
  private runsSteps = false;
  private readonly reports: Report[] = [];
  private isDelivering = false;
  private queue: Promise<unknown> = Promise.resolve();
  private queued = 0;
  private readonly idleWaiters: (() => void)[] = [];

  constructor(
    readonly id: string,
    private readonly host: LoopHost,
  ) {}

  get holdsLease(): boolean {
    return this.worker !== undefined;
  }

  apply(request: Request): Promise<Applied> {
    return this.inTurn(() => this.applyUntilSettled([request.event], request));
  }

  /** Commits a new run. `locked` also covers a number that another process has just taken. */
  admit(run: Run, plan: Plan, number: number, blobs: Blob[], request: Request): Promise<Applied> {
    return this.inTurn(async () => {
      if (this.worker) return { problem: "locked" };
      const machine = createMachine(plan, { run, steps: new Map(), items: new Map() }, this.world(false));
      postProgress(machine);
      const loaded = { machine, base: { number, ...this.host.plans.freeze(plan) } };
      const result = await this.applyOnce(loaded, [request.event], request, blobs);
      return result === "conflict" ? { problem: "locked" } : result;
    });
  }

  /** Catches up with what another process committed to a run that this one executes. */
  refresh(): Promise<void> {
    return this.inTurn(async () => {
      // A request that was refused may have read the changes without acting on them.
      const isBehind = Boolean(this.loaded?.machine.changes.tasks.size) || (await this.isStale());
      if (this.worker && isBehind) await this.applyUntilSettled([], { claim: false });
    });
  }

  /** Stops what is in flight and gives the lease up, leaving the run as a crash would after its recovery. */
  async abandon(): Promise<void> {
    await this.inTurn(async () => {
      if (!this.worker) return;
      try {
        await this.commitReports();
      } finally {
        this.dismissWorker();
      }
    });
    await this.inTurn(() => {
      this.loaded = undefined;
      return this.applyUntilSettled([], { claim: false });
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
      this.loaded = undefined;
      this.host.onIdle(this);
      for (const resolve of this.idleWaiters.splice(0)) resolve();
    };
    this.queue = result.then(leave, leave);
    return result;
  }

  private receive(report: Report): void {
    this.reports.push(report);
    if (!this.isDelivering) void this.deliverReports();
  }

  /** Outcomes that arrive together share a commit. While the store cannot be written, they wait here. */
  private async deliverReports(): Promise<void> {
    this.isDelivering = true;
    let lastError: string | undefined;
    while (this.reports.length > 0 && !(lastError && this.host.isClosing())) {
      await (lastError ? sleep(RETRY_COMMIT_MS) : nextTurn());
      try {
        await this.inTurn(() => this.commitReports());
        lastError = undefined;
      } catch (error) {
        if (!lastError) this.host.options.log.error({ run: this.id }, `${messageOf(error)}; trying again`);
        lastError = messageOf(error);
      }
    }
    this.isDelivering = false;
  }

  private async commitReports(): Promise<void> {
    const reports = [...this.reports];
    const { worker } = this;
    if (reports.length > 0 && worker) {
      const events = reports.map(({ event }) => event);
      const blobs = reports.flatMap((report) => report.blobs);
      await this.applyUntilSettled(events, { claim: false }, blobs, worker);
    }
    this.reports.splice(0, reports.length);
  }

  private async applyUntilSettled(
    events: RunEvent[],
    request: Omit<Request, "event">,
    blobs: Blob[] = [],
    reporter?: Worker,
  ): Promise<Applied> {
    for (let conflicts = 0; ; ) {
      const isCached = this.loaded !== undefined;
      const loaded = this.loaded ?? (await this.load());
      if (!loaded) return { problem: "unknown-run" };
      // Results from a lease that has been lost are dropped.
      if (reporter && reporter !== this.worker) return { run: loaded.machine.run, gates: [] };
      if (events[0]?.type !== "cancel" && (await this.isOrphaned(loaded))) {
        await this.applyOnce(loaded, [{ type: "recover" }], { claim: false, takeOver: true }, []);
        continue;
      }
      const result = await this.applyOnce(loaded, events, request, blobs);
      if (result !== "conflict") {
        if (result.problem && result.problem !== "duplicate" && isCached && (await this.isStale())) continue;
        return result;
      }
      const verdict = await this.afterConflict(loaded, ++conflicts, request.extraWrites);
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
    // With the version unmoved, it was the workspace or an enclosed record that did not fit.
    const isUnmoved = "version" in loaded.base && now?.version === loaded.base.version;
    if (isUnmoved && (loaded.index?.lock === null || extraWrites?.records)) return { run: now.run, problem: "locked" };
    // A busy holder commits faster than anyone else can load, so it is made to pause. It backs off for longer.
    if (!this.worker && now?.owner && conflicts > 1) await store.nudge(this.id);
    else if (this.worker || conflicts > 1)
      await sleep((this.worker ? 10 : 0) + Math.random() * Math.min(conflicts * 5, 100));
    return undefined;
  }

  private async load(): Promise<Loaded | undefined> {
    const stored = await this.host.options.store.load(this.id);
    if (this.worker && stored?.owner !== (await this.host.workerId())) this.dismissWorker();
    if (!stored) return undefined;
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

  /** Whether the lease is in the name of a worker that is not executing the run. */
  private async isOrphaned({ index }: Loaded): Promise<boolean> {
    if (!index?.owner || this.worker) return false;
    return index.owner === (await this.host.workerId()) || !(await this.host.options.store.isAlive(index.owner));
  }

  private async applyOnce(
    loaded: Loaded,
    events: RunEvent[],
    request: Omit<Request, "event"> & { takeOver?: boolean },
    blobs: Blob[],
  ): Promise<Applied | "conflict"> {
    const { host } = this;
    const { machine, base } = loaded;
    const { run } = machine;
    const isFree =
      this.worker !== undefined || !loaded.index?.owner || request.takeOver || (await this.isOrphaned(loaded));
    const runsSteps =
      isFree && ((this.worker && this.runsSteps) || (request.claim && (await host.accepts(machine.plan))));
    const result = transition(machine, events, this.world(Boolean(runsSteps) && !host.isClosing()));
    if (result.objection) return { run, problem: result.objection };

    const { changes } = result;
    const mayHold = this.worker !== undefined || (!request.takeOver && host.options.executes() && !host.isClosing());
    const holds = Boolean(isFree) && mayHold && machine.tasks.size > 0;
    const others = isFree || run.status !== "running" ? null : (loaded.index?.owner ?? null);
    const index = indexOf(run, holds ? await host.workerId() : others);
    const isRefiled = !loaded.index || !isSameIndex(index, loaded.index);
    if (isRefiled || changes.steps.size > 0 || events.some(({ type }) => type !== "tick")) {
      // Until the commit succeeds, the run in memory is ahead of the store.
      this.loaded = undefined;
      const commit = commitOf({ run, base, index: isRefiled ? index : undefined }, changes, blobs, request.extraWrites);
      const committed = await host.publish(commit);
      if (committed !== "committed") return committed === "conflict" ? committed : { problem: committed };
      this.loaded = { machine, base: { version: "version" in base ? base.version + 1 : 1 }, index };
    }
    this.runsSteps = Boolean(runsSteps);
    if (holds) this.dispatch(machine, changes);
    else this.dismissWorker();
    return { run: { ...run }, gates: [...changes.gates.values()] };
  }

  private dispatch(machine: Machine, changes: Changes): void {
    const { tasks } = machine;
    const isNew = this.worker === undefined;
    const worker: Worker =
      this.worker ??
      new Worker(this.host.options, this.host.ask, standingOf(machine), (report) => {
        if (this.worker === worker) this.receive(report);
      });
    this.worker = worker;
    worker.match(tasks, isNew ? tasks.keys() : changes.tasks);
  }

  private dismissWorker(): void {
    const { worker } = this;
    this.worker = undefined;
    if (worker) void this.inTurn(() => worker.stopAll());
  }

  private world(executes: boolean): World {
    return { now: this.host.options.now(), newToken, executes };
  }
}

export function newToken(): string {
  return randomBytes(12).toString("base64url");
}
