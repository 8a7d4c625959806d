import type { Engine } from "./engine-port.js";
import type { LoggedActivity, Store } from "./store-port.js";

const PAGE = 200;

/** Gives a run's log from `after` on, and then each entry as it is stored, until the signal aborts. */
export async function* watchActivity(
  { store, onChange }: { store: Pick<Store, "activity">; onChange: Engine["onChange"] },
  run: string,
  { after = 0, signal }: { after?: number; signal: AbortSignal },
): AsyncGenerator<LoggedActivity> {
  let wake = (): void => {};
  const onAbort = (): void => wake();
  const stopListening = onChange(({ activity }) => (activity === run || activity === true) && wake());
  signal.addEventListener("abort", onAbort);
  try {
    for (let cursor = after; ; ) {
      // Both come before the read, so that nothing stored during it is missed, and the last read is complete.
      const isLast = signal.aborted;
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const entries = await store.activity(run, { after: cursor, limit: PAGE });
      yield* entries;
      cursor = entries.at(-1)?.seq ?? cursor;
      if (entries.length > 0) continue;
      if (isLast) return;
      await woken;
    }
  } finally {
    stopListening();
    signal.removeEventListener("abort", onAbort);
  }
}
