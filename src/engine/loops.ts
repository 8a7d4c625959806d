import { hasEnded } from "../core/state.js";
import { messageOf } from "../system/log.js";
import { ParkedRuns } from "./parked-runs.js";
import { RunLoop } from "./run-loop.js";
import type { LoopHost } from "./run-loop-port.js";

/** The runs that this process has in memory, and the rules for taking others up. */
export class Loops {
  private readonly loops = new Map<string, RunLoop>();
  private readonly background = new Set<Promise<void>>();
  private readonly host: LoopHost;

  constructor(
    host: Omit<LoopHost, "onIdle" | "parked">,
    /** Whether this process executes a run that it was not just told to start or continue. */
    readonly wants: (run: string) => boolean,
  ) {
    this.host = { ...host, parked: new ParkedRuns(), onIdle: (id) => this.loops.delete(id) };
  }

  /** The loop must be given its request at once: an idle one is forgotten. */
  of(id: string): RunLoop {
    let loop = this.loops.get(id);
    if (!loop) {
      loop = new RunLoop(id, this.host);
      this.loops.set(id, loop);
    }
    return loop;
  }

  held(): RunLoop[] {
    return [...this.loops.values()].filter(({ holdsLease }) => holdsLease);
  }

  isBusyWith(id: string): boolean {
    return this.loops.get(id)?.holdsLease === true;
  }

  /** Resolves when the requests that a run's loop has now are through. */
  async whenCommitted(id: string): Promise<void> {
    await this.loops.get(id)?.whenThrough();
  }

  async whenLetGo(id: string): Promise<void> {
    await this.loops.get(id)?.whenIdle();
  }

  /** Does what a run is waiting for: its turn at the workspace, a recovery, a deadline or a worker. */
  async reconcileRun(id: string, claim: boolean = this.wants(id)): Promise<void> {
    const { store, now, executes } = this.host.options;
    const header = await store.header(id);
    if (!header || hasEnded(header.run.status) || this.host.isClosing()) return;
    const { run, owner } = header;
    const isDue = run.wakeAt !== undefined && run.wakeAt <= now();
    if (run.status === "queued") {
      if ((await store.nextInLine(run.workspace)) === id) await this.of(id).apply({ event: { type: "begin" }, claim });
      return;
    }
    const isMine = this.isBusyWith(id);
    if (owner !== null && !isMine && (await store.isAlive(owner)) && owner !== (await this.host.workerId())) return;
    const needsWorker =
      run.status === "running" && !isMine && (owner !== null || (executes() && (claim || run.ending)));
    if (isDue || needsWorker) await this.of(id).apply({ event: { type: "tick" }, claim });
  }

  /** Attends to a run and waits for any chore that this starts. Says whether the run has then ended. */
  async clearUp(id: string): Promise<boolean> {
    const wasMine = this.isBusyWith(id);
    await this.reconcileRun(id);
    const { store } = this.host.options;
    if (!wasMine && (await store.header(id))?.run.ending) await this.whenLetGo(id);
    return hasEnded((await store.header(id))?.run.status ?? "done");
  }

  /** Starts the next run in line for a workspace, if it is free. */
  promote(workspace: string): void {
    this.inBackground(async () => {
      const next = await this.host.options.store.nextInLine(workspace);
      if (next !== undefined) await this.reconcileRun(next);
    });
  }

  /** For work that nobody waits on. A failure is logged, and the next sweep tries again. */
  inBackground(work: () => Promise<unknown>): void {
    const task: Promise<void> = work().then(
      () => void this.background.delete(task),
      (error) => {
        this.background.delete(task);
        this.host.options.log.error({}, messageOf(error));
      },
    );
    this.background.add(task);
  }

  async whenIdle(): Promise<void> {
    while (this.background.size + this.loops.size > 0) {
      await Promise.all([...this.background, ...[...this.loops.values()].map((loop) => loop.whenIdle())]);
    }
  }
}
