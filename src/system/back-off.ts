export interface BackOffLimits {
  firstMs: number;
  longestMs: number;
}

/** How long to wait after so many failures in a row: `firstMs` after one, and twice as long after each further one. */
export function backOffMs(failures: number, { firstMs, longestMs }: BackOffLimits): number {
  return Math.min(longestMs, firstMs * 2 ** Math.max(0, failures - 1));
}
