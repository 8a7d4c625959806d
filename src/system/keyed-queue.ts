/** Runs work in order for each key, and different keys side by side. A key takes no memory while it is idle. */
export class KeyedQueue {
  /** For each key, when the work that was queued last is over. */
  private readonly queues = new Map<string, Promise<unknown>>();

  run<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const result = (this.queues.get(key) ?? Promise.resolve()).then(work).finally(() => {
      if (this.queues.get(key) === over) this.queues.delete(key);
    });
    const over = result.catch(() => {});
    this.queues.set(key, over);
    return result;
  }

  isBusy(key: string): boolean {
    return this.queues.has(key);
  }

  /** Resolves when all that has been queued so far is over, whether or not it failed. */
  async drained(): Promise<void> {
    await Promise.all(this.queues.values());
  }
}
