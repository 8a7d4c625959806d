const FIRST_WAIT_MS = 1000;
/** At this pace a bot stays under the 1,000 logins a day past which Discord resets its token. */
const LONGEST_WAIT_MS = 120_000;

export interface BackOff {
  connected(): void;
  /** How long to wait before the next try. It starts over only after a connection that lasted. */
  next(): number;
}

export function createBackOff(now: () => number = Date.now): BackOff {
  let waitMs = FIRST_WAIT_MS / 2;
  let connectedAt: number | undefined;
  return {
    connected() {
      connectedAt = now();
    },
    next() {
      const lasted = connectedAt !== undefined && now() - connectedAt >= LONGEST_WAIT_MS;
      connectedAt = undefined;
      waitMs = lasted ? FIRST_WAIT_MS : Math.min(waitMs * 2, LONGEST_WAIT_MS);
      return waitMs;
    },
  };
}
