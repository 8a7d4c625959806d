import pLimit, { type LimitFunction } from "p-limit";

/** Runs work in order for each key, and different keys side by side. A key takes no memory while it is idle. */
export class KeyedQueue {
  private readonly queues = new Map<string, { limit: LimitFunction; last?: Promise<unknown> }>();

  run<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const queue = this.queues.get(key) ?? { limit: pLimit(1) };
    this.queues.set(key, queue);
    const result: Promise<Result> = queue.limit(work).finally(() => {
      if (queue.last === result) this.queues.delete(key);
    });
    queue.last = result;
    return result;
  }

  isBusy(key: string): boolean {
    return this.queues.has(key);
  }

  /** Resolves when all that has been queued so far is over, whether or not it failed. */
  async drained(): Promise<void> {
    await Promise.allSettled([...this.queues.values()].map(({ last }) => last));
  }
}
