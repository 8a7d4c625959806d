/** Named limits on how many things run at once. Waiters are served in order, and can give up. */
export class Slots {
  private readonly pools = new Map<string, { taken: number; waiting: Set<() => void> }>();

  /** Resolves to the function that gives the slot back. */
  async take(name: string, limit: number, signal: AbortSignal): Promise<() => void> {
    signal.throwIfAborted();
    const pool = this.pools.get(name) ?? { taken: 0, waiting: new Set() };
    this.pools.set(name, pool);
    if (pool.taken < limit) pool.taken++;
    else {
      await new Promise<void>((resolve, reject) => {
        const giveUp = (): void => {
          pool.waiting.delete(admit);
          reject(signal.reason);
        };
        const admit = (): void => {
          pool.waiting.delete(admit);
          signal.removeEventListener("abort", giveUp);
          resolve();
        };
        pool.waiting.add(admit);
        signal.addEventListener("abort", giveUp, { once: true });
      });
    }
    return () => {
      const [next] = pool.waiting;
      if (next) next();
      else if (--pool.taken === 0) this.pools.delete(name);
    };
  }
}
