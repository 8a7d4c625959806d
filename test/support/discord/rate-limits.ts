import { Refusal } from "./refusal.js";

/** Discord publishes only the global figure. The others are the ones that its headers usually give. */
const BUCKETS = {
  global: { limit: 50, periodMs: 1000 },
  send: { limit: 5, periodMs: 5000 },
  edit: { limit: 5, periodMs: 5000 },
  typing: { limit: 5, periodMs: 5000 },
  command: { limit: 5, periodMs: 20_000 },
};

export type Bucket = keyof typeof BUCKETS;

/** A wait that was announced always holds; the rates only when `enforced`. */
export function rateLimits(enforced: boolean) {
  const windows = new Map<string, { used: number; endsAt: number }>();
  const blockedUntil = new Map<string, number>();

  const headersOf = (bucket: Bucket, remaining: number, waitMs: number) => ({
    "x-ratelimit-bucket": bucket,
    "x-ratelimit-limit": String(BUCKETS[bucket].limit),
    "x-ratelimit-remaining": String(remaining),
    "x-ratelimit-reset-after": String(waitMs / 1000),
  });

  function refusal(bucket: Bucket, waitMs: number, deserved: boolean): Refusal {
    const scope = bucket === "global" ? { "x-ratelimit-global": "true" } : headersOf(bucket, 0, waitMs);
    const headers = { ...scope, "retry-after": String(Math.ceil(waitMs / 1000)) };
    return new Refusal(429, 0, `You are being rate limited (${bucket}).`, { deserved, headers });
  }

  return {
    block(bucket: Bucket, resource: string, seconds: number): Refusal {
      blockedUntil.set(resource, Date.now() + seconds * 1000);
      return refusal(bucket, seconds * 1000, false);
    },
    /** Counts a request, and gives the headers of its answer. */
    take(bucket: Bucket, resource = ""): Record<string, string> {
      const now = Date.now();
      if (blockedUntil.get(resource) > now) throw refusal(bucket, blockedUntil.get(resource) - now, true);
      if (!enforced) return {};
      const { limit, periodMs } = BUCKETS[bucket];
      const key = `${bucket} ${resource}`;
      if (!(windows.get(key)?.endsAt > now)) windows.set(key, { used: 0, endsAt: now + periodMs });
      const window = windows.get(key);
      if (++window.used > limit) throw refusal(bucket, window.endsAt - now, true);
      return headersOf(bucket, limit - window.used, window.endsAt - now);
    },
  };
}
