/** A rate with room for a burst. It may be overdrawn, and is then that much longer in coming back. */
export class Allowance {
  /** When the whole burst is available again. */
  private fullAt = 0;

  constructor(
    private readonly gapMs: number,
    private readonly burst: number,
  ) {}

  spend(): void {
    this.fullAt = Math.max(this.fullAt, performance.now()) + this.gapMs;
  }

  /** How long until one call can be made with `spare` more left over. */
  waitMs(spare = 0): number {
    return Math.max(0, Math.ceil(this.fullAt - performance.now() - (this.burst - 1 - spare) * this.gapMs));
  }
}
