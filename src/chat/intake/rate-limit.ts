const WINDOW_MS = 60_000;

/** Counts turns over a sliding minute. */
export class RateLimit {
  /** In the order of their last turns, so that the idle ones can be dropped from the front. */
  private readonly turns = new Map<string, number[]>();

  /** False past the limit. `at` is when it was sent, so a backlog that arrives at once is not taken for a flood. */
  take(who: string, limit: number, at = Date.now()): boolean {
    const recent = (this.turns.get(who) ?? []).filter((time) => Math.abs(at - time) < WINDOW_MS);
    if (recent.length >= limit) return false;
    this.turns.delete(who);
    this.turns.set(who, [...recent, at]);
    for (const [other, times] of this.turns) {
      if (at - (times.at(-1) ?? 0) < WINDOW_MS) break;
      this.turns.delete(other);
    }
    return true;
  }
}
