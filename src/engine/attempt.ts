import type { StepActivity } from "../core/activity.js";
import type { Snapshot } from "../core/state.js";
import type { Outcome, Task } from "../core/task.js";
import { contentHash } from "../system/content-hash.js";
import { messageOf } from "../system/log.js";
import { fileWithoutSecrets } from "../system/redact.js";
import type { ActivityBuffer, ActivityWriter } from "./activity-buffer.js";
import { searchEvents } from "./awaited-events.js";
import type { EngineOptions } from "./engine-options.js";
import type { TaskContext } from "./executor-port.js";
import type { BudgetShare } from "./shared-budgets.js";
import type { Reservations } from "./slots.js";
import type { Blob } from "./store-port.js";

/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
/** An executor that ignores its signal, such as an embedder's capability, is abandoned after this. */
const STOP_WAIT_MS = 10_000;

/** The error of an attempt that the scheduler no longer wants. */
export const STOPPED = "stopped";

export interface AttemptDeps {
  options: EngineOptions;
  activity: ActivityBuffer;
  reservations: Reservations;
  askPermission(task: Task, request: string, signal: AbortSignal): Promise<boolean>;
}

/** What keeps an attempt from beginning, and would keep the next one too. */
export class Hopeless extends Error {}

/** One task being performed: its clock, its signal and the bytes that it keeps. */
export class Attempt implements TaskContext {
  readonly blobs: Blob[] = [];
  /** Never rejects. */
  readonly outcome: Promise<Outcome>;
  isOver = false;
  private controller?: AbortController;
  private stopped?: string;
  private hasAsked = false;
  private writer?: ActivityWriter;
  private timer?: NodeJS.Timeout;
  private clock?: { leftMs: number; since: number; pauses: number };
  private settle: (outcome: Outcome) => void = () => {};

  constructor(
    readonly task: Task,
    readonly budget: BudgetShare,
    private readonly deps: AttemptDeps,
    /** What has to be over first. A rejection fails the attempt. */
    after: Promise<unknown> | undefined,
  ) {
    this.outcome = new Promise((resolve) => {
      this.settle = resolve;
    });
    this.perform(after).then(
      (outcome) => this.finish(outcome),
      (error) => this.finish({ ok: false, error: messageOf(error), final: error instanceof Hopeless }),
    );
  }

  /** Made on first use, as most steps end before anyone listens. */
  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.stopped !== undefined) this.controller.abort(new Error(this.stopped));
    return this.controller.signal;
  }

  stop(reason: string): void {
    if (this.stopped !== undefined || this.isOver) return;
    this.stopped = reason;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.finish({ ok: false, error: reason }), STOP_WAIT_MS);
    this.controller?.abort(new Error(reason));
  }

  untimed = async <T>(waiting: Promise<T>): Promise<T> => {
    const { clock } = this;
    if (clock && clock.pauses++ === 0 && this.stopped === undefined) {
      clearTimeout(this.timer);
      clock.leftMs -= performance.now() - clock.since;
    }
    try {
      return await waiting;
    } finally {
      if (clock && --clock.pauses === 0) this.runClock();
    }
  };

  emit = (activity: StepActivity): void => {
    if (this.isOver) return;
    this.writer ??= this.deps.activity.open(this.task);
    this.writer.emit(activity);
  };

  keep = (name: string, found: Uint8Array): Snapshot => {
    const hash = contentHash(found);
    const bytes = fileWithoutSecrets(found, this.deps.options.config().secrets);
    if (!bytes) return { name, hash, size: found.length, withheld: "it holds a secret, and is not text" };
    this.blobs.push({ run: this.task.run.id, hash, bytes });
    return { name, hash, size: bytes.length };
  };

  askPermission = (request: string): Promise<boolean> => {
    this.hasAsked = true;
    return this.untimed(this.deps.askPermission(this.task, request, this.signal));
  };

  private async perform(after: Promise<unknown> | undefined): Promise<Outcome> {
    const { task, deps } = this;
    if (after) await after;
    if (this.stopped !== undefined) return { ok: false, error: this.stopped };
    if (task.kind === "slot") {
      await deps.reservations.wait(task.key, task.request, this.signal);
      return { ok: true };
    }
    if (task.kind === "search") return { ok: true, event: await searchEvents(deps.options, task) };
    if (task.kind === "step") this.clock = { leftMs: task.step.timeoutMs, since: 0, pauses: 0 };
    this.runClock();
    return deps.options.executors.perform(task, this);
  }

  private runClock(): void {
    const { clock, task } = this;
    if (!clock || task.kind !== "step" || this.stopped !== undefined || this.isOver) return;
    clock.since = performance.now();
    const timeOut = (): void =>
      this.stop(`timed out after ${task.step.timeoutMs / 1000} s; if it needs longer, raise its timeout`);
    this.timer = setTimeout(timeOut, Math.min(clock.leftMs, MAX_TIMER_MS));
  }

  private finish(outcome: Outcome): void {
    this.isOver = true;
    this.writer?.close();
    clearTimeout(this.timer);
    const { stopped } = this;
    if (stopped === undefined) this.settle(outcome);
    else
      this.settle({
        ok: false,
        error: stopped,
        usage: outcome.usage,
        agents: outcome.agents,
        transcript: outcome.transcript,
        notes: outcome.notes,
      });
    // A question that the step asked has nobody left to hear the answer.
    if (this.hasAsked) this.controller?.abort(new Error("the step is over"));
  }
}
