import { setTimeout as sleep } from "node:timers/promises";
import type { Snapshot } from "../core/state.js";
import type { Outcome, Task } from "../core/task.js";
import { contentHash } from "../system/content-hash.js";
import { messageOf } from "../system/log.js";
import type { EngineOptions } from "./engine-options.js";
import type { TaskContext } from "./executor-port.js";
import type { Blob } from "./store-port.js";

const MAX_BACKOFF_MS = 60_000;
/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
/** An executor that ignores its signal, such as an embedder's capability, is abandoned after this. */
const STOP_WAIT_MS = 10_000;

export type AskPermission = (task: Task, request: string, signal: AbortSignal) => Promise<boolean>;

/** One task being performed: its clock, its signal and the bytes that it keeps. */
export class Attempt implements TaskContext {
  readonly blobs: Blob[] = [];
  /** Never rejects. */
  readonly outcome: Promise<Outcome>;
  isOver = false;
  private controller?: AbortController;
  private stopped?: string;
  private hasAsked = false;
  private timer?: NodeJS.Timeout;
  private clock?: { leftMs: number; since: number; pauses: number };
  private settle: (outcome: Outcome) => void = () => {};

  constructor(
    readonly task: Task,
    private readonly options: EngineOptions,
    private readonly ask: AskPermission,
    /** What has to be over first. A rejection fails the attempt. */
    after: Promise<unknown> | undefined,
  ) {
    this.outcome = new Promise((resolve) => {
      this.settle = resolve;
    });
    this.perform(after).then(
      (outcome) => this.finish(outcome),
      (error) => this.finish({ ok: false, error: messageOf(error) }),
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

  emit = (): void => {};

  keep = (name: string, bytes: Uint8Array): Snapshot => {
    const hash = contentHash(bytes);
    this.blobs.push({ run: this.task.run.id, hash, bytes });
    return { name, hash, size: bytes.length };
  };

  askPermission = (request: string): Promise<boolean> => {
    this.hasAsked = true;
    return this.untimed(this.ask(this.task, request, this.signal));
  };

  private async perform(after: Promise<unknown> | undefined): Promise<Outcome> {
    const { task, options } = this;
    if (after) await after;
    if (task.kind === "step" && task.lastError !== undefined) {
      const delay = Math.min(options.backoffMs * 2 ** (task.attempt - 2), MAX_BACKOFF_MS);
      await sleep(delay, undefined, { signal: this.signal });
    }
    if (this.stopped !== undefined) return { ok: false, error: this.stopped };
    if (task.kind === "step") this.clock = { leftMs: task.step.timeoutMs, since: 0, pauses: 0 };
    this.runClock();
    return options.executors.perform(task, this);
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
    clearTimeout(this.timer);
    const { stopped } = this;
    if (stopped === undefined) this.settle(outcome);
    else
      this.settle({
        ok: false,
        error: stopped,
        usage: outcome.usage,
        transcript: outcome.transcript,
        notes: outcome.notes,
      });
    // A question that the step asked has nobody left to hear the answer.
    if (this.hasAsked) this.controller?.abort(new Error("the step is over"));
  }
}
