import type { CallerRunView } from "../operations/run-view.js";
import { noSuchRun, type ToolCaller } from "./tool.js";

/** The run at its next stop, or as it is when the wait is over or the call is given up. */
export async function followFor(
  { services, operations }: Pick<ToolCaller, "services" | "operations">,
  run: string,
  waitMs: number,
  signal?: AbortSignal,
): Promise<CallerRunView> {
  if (!(await operations.run(run))) throw noSuchRun(run);
  // A look with no wait should still find out that a deadline has passed or a worker has died.
  await services.operations.wake(run);
  const over = new AbortController();
  const stop = (): void => over.abort();
  const timer = setTimeout(stop, waitMs);
  signal?.addEventListener("abort", stop);
  if (waitMs === 0 || signal?.aborted) stop();
  try {
    const view = await operations.follow(run, over.signal);
    if (!view) throw noSuchRun(run);
    return view;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
  }
}
