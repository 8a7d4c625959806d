import { MAX_TIMER_MS } from "../../system/timer-limit.js";

/** Stops an agent that has shown no activity for too long. Without a limit it only passes on the attempt's signal. */
export class IdleClock {
  readonly signal: AbortSignal;
  private readonly controller = new AbortController();
  private readonly timer?: NodeJS.Timeout;
  private pauses = 0;

  constructor(limitMs: number | undefined, attempt: AbortSignal) {
    this.signal = limitMs === undefined ? attempt : AbortSignal.any([attempt, this.controller.signal]);
    if (limitMs === undefined) return;
    const expire = (): void => {
      const fix = "if it needs longer between signs of work, raise its idleTimeout";
      if (this.pauses === 0)
        this.controller.abort(new Error(`the agent showed no activity for ${limitMs / 1000} s; ${fix}`));
    };
    this.timer = setTimeout(expire, Math.min(limitMs, MAX_TIMER_MS));
  }

  /** Why it stopped the agent, if it did. */
  get fault(): Error | undefined {
    return this.controller.signal.reason;
  }

  markActive = (): void => void this.timer?.refresh();

  /** The time that a person takes to answer is not the agent's. */
  async paused<T>(waiting: Promise<T>): Promise<T> {
    this.pauses += 1;
    try {
      return await waiting;
    } finally {
      this.pauses -= 1;
      this.markActive();
    }
  }

  stop(): void {
    clearTimeout(this.timer);
  }
}
