import { useEffect, useState } from "preact/hooks";
import { fetchText, type Problem, problemOf } from "./api.js";
import { type Change, onChange } from "./live.js";

/** After a fetch, a page rests this many times as long as it took, so that a costly view cannot hog the server. */
const REST_FACTOR = 2;
const LONGEST_REST_MS = 2000;

export interface Loaded<Value> {
  data?: Value;
  problem?: Problem;
}

interface Options<Value> {
  /** Which changes call for a new fetch. By default, all. */
  follows?: "nothing" | "files" | { run: string };
  /** The least time between two fetches. */
  paceMs?: number;
  /** For what changes without the stream saying so, such as deliveries and the hook log. */
  pollMs?: number;
  read?(text: string): Value;
}

/** What a URL gives, kept up to date. The last good answer stays on screen while the server is away. */
export function useData<Value>(url: string | undefined, options: Options<Value> = {}): Loaded<Value> {
  const { follows, paceMs = 0, pollMs, read = JSON.parse } = options;
  const [loaded, setLoaded] = useState<Loaded<Value> & { url?: string }>({});

  useEffect(() => {
    if (url === undefined) return;
    const left = new AbortController();
    let shown: string | undefined;
    let isStale = false;
    let isBusy = false;

    async function fetchOnce(url: string): Promise<void> {
      try {
        const text = await fetchText(url, { signal: left.signal });
        if (text !== shown && !left.signal.aborted) setLoaded({ url, data: read(text) });
        shown = text;
      } catch (error) {
        const problem = problemOf(error);
        if (left.signal.aborted || (shown !== undefined && problem.refused === "unreachable")) return;
        shown = undefined;
        setLoaded({ url, problem });
      }
    }

    async function refresh(url: string): Promise<void> {
      isStale = true;
      if (isBusy) return;
      isBusy = true;
      while (isStale && !left.signal.aborted) {
        isStale = false;
        const began = performance.now();
        await fetchOnce(url);
        const rest = Math.min((performance.now() - began) * REST_FACTOR, LONGEST_REST_MS);
        await new Promise((resolve) => setTimeout(resolve, Math.max(paceMs, rest)));
      }
      isBusy = false;
    }

    refresh(url);
    const stop = onChange((change) => (shown === undefined || concerns(change, follows)) && refresh(url));
    const poller = pollMs && setInterval(() => document.hidden || refresh(url), pollMs);
    return () => {
      left.abort();
      clearInterval(poller);
      stop();
    };
  }, [url]);

  return loaded.url === url ? loaded : {};
}

function concerns({ runs, anything }: Change, follows: Options<unknown>["follows"]): boolean {
  if (follows === "nothing") return false;
  return anything || follows === undefined || (follows !== "files" && runs.includes(follows.run));
}

export const useText = (url: string | undefined): Loaded<string> => useData(url, { follows: "nothing", read: String });
