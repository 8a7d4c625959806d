import type { Engine, RunView } from "../../../src/engine/engine-port.js";

/** The run at its next stop, or as it is when the wait is over or the call is given up. */
export async function followFor(engine: Engine, run: string, waitMs: number, signal?: AbortSignal): Promise<RunView> {
  // A look with no wait should still find out that a deadline has passed or a worker has died.
  await engine.wake(run);
  const over = new AbortController();
  const stop = (): void => over.abort();
  const timer = setTimeout(stop, waitMs);
  signal?.addEventListener("abort", stop);
  if (waitMs === 0 || signal?.aborted) stop();
  try {
    return await engine.follow(run, over.signal);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
  }
}
