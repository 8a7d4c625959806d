import { existsSync, type FSWatcher, watch } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { Catalog } from "./catalog-port.js";

/** An editor saves in several steps. */
const SETTLE_MS = 40;
/** For what sends no event: a folder that appears, a linked or network file, a script or a skill. */
const POLL_MS = 15_000;

/** Tells listeners when `snapshot` gives something else than before. Events only say when to look. */
export function watchFolders(folders: () => string[], snapshot: () => unknown[]): Catalog["watch"] {
  const listeners = new Set<() => void>();
  const watchers = new Map<string, FSWatcher>();
  let seen: unknown[] = [];
  let timer: NodeJS.Timeout | undefined;

  function lookIn(ms: number): void {
    clearTimeout(timer);
    timer = setTimeout(look, ms).unref();
  }

  function look(): void {
    const before = seen;
    lookIn(POLL_MS);
    try {
      aim(listeners.size > 0 ? folders().filter((folder) => existsSync(folder)) : []);
      seen = snapshot();
    } catch {
      // Whoever next asks the catalog meets the same fault, and reports it.
    }
    if (!isDeepStrictEqual(seen, before)) for (const listener of listeners) listener();
  }

  function aim(wanted: string[]): void {
    for (const [folder, watcher] of watchers) {
      if (wanted.includes(folder)) continue;
      watcher.close();
      watchers.delete(folder);
    }
    for (const folder of wanted.filter((one) => !watchers.has(one))) {
      try {
        watchers.set(
          folder,
          watch(folder, { persistent: false }, () => lookIn(SETTLE_MS)).on("error", () => watchers.delete(folder)),
        );
      } catch {
        // The system has run out of watches, which leaves the poll.
      }
    }
  }

  return async (listener) => {
    if (listeners.size === 0) seen = snapshot();
    listeners.add(listener);
    look();
    return async () => {
      listeners.delete(listener);
      if (listeners.size > 0) return;
      clearTimeout(timer);
      aim([]);
    };
  };
}
