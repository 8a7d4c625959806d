const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Aborts when the process is told to stop. A second signal ends it at once, which is as safe as any crash. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  const stop = (): void => {
    if (controller.signal.aborted) process.exit(1);
    controller.abort();
  };
  for (const signal of SIGNALS) process.on(signal, stop);
  return controller.signal;
}
