import { backOffMs } from "../../src/system/back-off.js";

/** At the slowest pace a bot stays under the 1,000 logins a day past which Discord resets its token. */
const LIMITS = { firstMs: 1000, longestMs: 120_000 };

export interface BackOff {
  connected(): void;
  /** How long to wait before the next try. It starts over only after a connection that lasted. */
  next(): number;
}

export function createBackOff(now: () => number = Date.now): BackOff {
  let failures = 0;
  let connectedAt: number | undefined;
  return {
    connected() {
      connectedAt = now();
    },
    next() {
      const lasted = connectedAt !== undefined && now() - connectedAt >= LIMITS.longestMs;
      connectedAt = undefined;
      failures = lasted ? 1 : failures + 1;
      return backOffMs(failures, LIMITS);
    },
  };
}
