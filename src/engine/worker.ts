import type { RunEvent } from "../core/event.js";
import type { Machine } from "../core/machine.js";
import type { Run, Snapshot } from "../core/state.js";
import type { Task } from "../core/task.js";
import { type AskPermission, Attempt } from "./attempt.js";
import type { EngineOptions } from "./engine-options.js";
import type { Entry } from "./executor-port.js";
import type { Blob } from "./store-port.js";

export interface Report {
  event: RunEvent;
  blobs: Blob[];
}

/** Performs the tasks of one run, for as long as this process holds its lease. */
export class Worker {
  /** An attempt stays here after it ends, until the scheduler has heard of it, so it is never started twice. */
  private readonly attempts = new Map<string, Attempt>();
  private readonly stopping = new Set<Promise<unknown>>();
  private entered?: Promise<void> | true;

  constructor(
    private readonly options: EngineOptions,
    private readonly ask: AskPermission,
    private readonly standing: Omit<Entry, "read">,
    private readonly report: (report: Report) => void,
  ) {}

  /** Makes what is in flight under the given keys match what the scheduler wants there. */
  match(wanted: ReadonlyMap<string, Task>, keys: Iterable<string>): void {
    const fresh: Task[] = [];
    for (const key of keys) {
      const task = wanted.get(key);
      const attempt = this.attempts.get(key);
      if (task && attempt && isSame(task, attempt.task)) continue;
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
    const attempt = new Attempt(task, this.options, this.ask, this.obstacles(task));
    this.attempts.set(task.key, attempt);
    void attempt.outcome.then((outcome) => {
      this.report({ event: { type: "finished", task, outcome }, blobs: attempt.blobs });
    });
  }

  /** A new round must not share the workspace with a process of the old one. */
  private obstacles({ kind, run }: Task): Promise<unknown> | undefined {
    if (kind === "wrap-up") return Promise.all(this.stopping);
    this.entered ??= this.enter(run);
    if (this.entered === true && this.stopping.size === 0) return undefined;
    return Promise.all([this.entered, ...this.stopping]);
  }

  private async enter(run: Run): Promise<void> {
    const read = async ({ name, hash }: Snapshot): Promise<Uint8Array> => {
      const bytes = await this.options.store.blob(run.id, hash);
      if (!bytes) throw new Error(`the store has lost the attachment ${name}`);
      return bytes;
    };
    const entering = this.options.executors.enter(run, { ...this.standing, read });
    // After a failure the next task tries again.
    this.entered = await entering.then(
      () => true as const,
      () => undefined,
    );
    return entering;
  }

  private stop(attempt: Attempt): void {
    this.attempts.delete(attempt.task.key);
    if (attempt.isOver) return;
    attempt.stop("stopped");
    const stopped: Promise<unknown> = attempt.outcome.then(() => this.stopping.delete(stopped));
    this.stopping.add(stopped);
  }
}

function isSame(one: Task, other: Task): boolean {
  return one.kind === other.kind && one.round === other.round && one.attempt === other.attempt;
}

export function standingOf({ run, plan, steps }: Machine): Omit<Entry, "read"> {
  const done = [...steps.values()].filter(({ kind, status }) => status === "done" && kind !== "gate");
  const spills = run.resumes ? done.flatMap(({ fullResult }) => fullResult ?? []) : [];
  return { hasWorked: done.length > 0, isSession: plan.mode === "session", spills };
}
