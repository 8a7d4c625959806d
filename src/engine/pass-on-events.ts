import { waitsFor } from "./awaited-events.js";
import type { EngineOptions } from "./engine-options.js";
import type { Loops } from "./loops.js";

const PAGE = 200;

/** Brings each new event to the open waits that it fits. Doing so twice is harmless, so any process may. */
export async function passOnEvents(options: EngineOptions, loops: Loops): Promise<void> {
  const { store } = options;
  for (;;) {
    const fresh = await store.freshEvents(PAGE);
    for (const kept of fresh) {
      const fitting = await waitsFor(options, kept);
      await Promise.all(
        fitting.map(({ run, token }) =>
          loops.of(run).apply({
            event: { type: "answer", token, answer: { kind: "event", event: kept } },
            claim: loops.wants(run),
          }),
        ),
      );
    }
    if (fresh.length > 0) await store.markPassedOn(fresh.map(({ id }) => id));
    if (fresh.length < PAGE) return;
  }
}
