import type { SlotRequest } from "../core/task.js";

type Release = () => void;

/** The room for agents in one process. A step gets its place under `maxAgents` and under its role together. */
export class Slots {
  private running = 0;
  private readonly runningByRole = new Map<string, number>();
  private readonly waiting = new Set<{ request: SlotRequest; admit(release: Release): void }>();

  constructor(private readonly maxAgents: () => number) {}

  /** Overtakes nobody: those who wait are served as soon as they fit, so none of them fits now. */
  take({ role }: SlotRequest): Release | undefined {
    const ofRole = (role && this.runningByRole.get(role.name)) ?? 0;
    if (this.running >= this.maxAgents() || (role && ofRole >= role.limit)) return undefined;
    this.count(role?.name, 1);
    return () => {
      this.count(role?.name, -1);
      this.serveWaiting();
    };
  }

  async wait(request: SlotRequest, signal: AbortSignal): Promise<Release> {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const waiter = { request, admit: resolve };
      this.waiting.add(waiter);
      signal.addEventListener("abort", () => this.waiting.delete(waiter) && reject(signal.reason), { once: true });
      this.serveWaiting();
    });
  }

  private serveWaiting(): void {
    for (const waiter of this.waiting) {
      if (this.running >= this.maxAgents()) return;
      const release = this.take(waiter.request);
      if (!release) continue;
      this.waiting.delete(waiter);
      waiter.admit(release);
    }
  }

  private count(role: string | undefined, change: number): void {
    this.running += change;
    if (role !== undefined) this.runningByRole.set(role, (this.runningByRole.get(role) ?? 0) + change);
  }
}

/**
 * The slots that are set aside for a run's steps. The scheduler reserves one before it marks a step as running, and
 * the attempt takes it over once that is committed. A commit can fail, so what is not taken over is given back.
 */
export class Reservations {
  private readonly byStep = new Map<string, Release>();

  constructor(private readonly slots: Slots) {}

  take = (key: string, request: SlotRequest): boolean => {
    const release = this.byStep.get(key) ?? this.slots.take(request);
    if (release) this.byStep.set(key, release);
    return release !== undefined;
  };

  async wait(key: string, request: SlotRequest, signal: AbortSignal): Promise<void> {
    if (this.byStep.has(key)) return;
    const release = await this.slots.wait(request, signal);
    if (signal.aborted || this.byStep.has(key)) release();
    else this.byStep.set(key, release);
  }

  /** The caller now has to release it. */
  handOver(key: string): Release | undefined {
    const release = this.byStep.get(key);
    this.byStep.delete(key);
    return release;
  }

  releaseUnless(isWanted: (key: string) => boolean): void {
    for (const key of this.byStep.keys()) if (!isWanted(key)) this.handOver(key)?.();
  }
}
