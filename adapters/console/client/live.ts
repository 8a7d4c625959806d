import { signal } from "@preact/signals";
import { fetchText } from "./api.js";

/** The server pings every 15 seconds, so a longer silence is a connection that died without a word. */
const SILENCE_MS = 40_000;
const RETRY_MS = 1000;

export interface Change {
  runs: string[];
  /** Files changed, another process wrote, or changes may have been missed. */
  anything: boolean;
}

export const isConnectionLost = signal(false);
const listeners = new Set<(change: Change) => void>();

export function onChange(listener: (change: Change) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function announce(change: Change = { runs: [], anything: true }): void {
  for (const listener of listeners) listener(change);
}

/** Holds one stream, and only while the tab is in view: a browser allows six connections to a server in all. */
export function stayLive(): () => void {
  let source: EventSource | undefined;
  let timer: number | undefined;

  function after(delay: number, then: () => void): void {
    clearTimeout(timer);
    timer = window.setTimeout(then, delay);
  }

  function disconnect(): void {
    clearTimeout(timer);
    source?.close();
  }

  function lose(): void {
    disconnect();
    isConnectionLost.value = true;
    // A stream does not say why it failed. This signs the page out if the session has ended.
    fetchText("/api/session").catch(() => {});
    after(RETRY_MS, connect);
  }

  function connect(): void {
    disconnect();
    if (document.hidden) return;
    source = new EventSource("/api/stream");
    source.addEventListener("change", ({ data }) => {
      isConnectionLost.value = false;
      after(SILENCE_MS, lose);
      announce(JSON.parse(data));
    });
    source.addEventListener("ping", () => after(SILENCE_MS, lose));
    source.addEventListener("error", lose);
    after(SILENCE_MS, lose);
  }

  connect();
  document.addEventListener("visibilitychange", connect);
  return () => {
    document.removeEventListener("visibilitychange", connect);
    disconnect();
    isConnectionLost.value = false;
  };
}
