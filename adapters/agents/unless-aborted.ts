/** Rejects as soon as the signal is aborted, and leaves the work to whoever else waits for it. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const leave = (): void => reject(signal.reason);
    if (signal.aborted) leave();
    signal.addEventListener("abort", leave, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", leave));
  });
}

/** Runs `work` with a signal that is also aborted after `seconds`, with an error that says so. */
export async function withDeadline<T>(
  seconds: number,
  stop: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  // Node 20 may collect an `AbortSignal.timeout` that only `AbortSignal.any` refers to, and then it never fires.
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(new Error(`there was no answer in ${seconds} s`)), seconds * 1000);
  const signal = AbortSignal.any([stop, late.signal]);
  try {
    return await unlessAborted(work(signal), signal);
  } finally {
    clearTimeout(timer);
  }
}
