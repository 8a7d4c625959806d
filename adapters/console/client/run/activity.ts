import { useEffect, useState } from "preact/hooks";
import { type Activity, call, path } from "../api.js";
import { onChange } from "../live.js";

const COMMITS_AT_ONCE = 200;
const KEPT_LINES = 200;
const KEPT_CHARACTERS = 20_000;
const SHOWN = new Set(["text", "output", "tool-call", "tool-result", "told", "unheard", "asked", "truncated"]);

/** The end of a run's log, kept up to date. Pieces of one answer or one output are joined into a line. */
export function useActivity(run: string): Activity[] {
  const [lines, setLines] = useState<Activity[]>([]);
  useEffect(() => {
    let after: number | undefined;
    let [isStale, isBusy, hasLeft] = [false, false, false];
    async function catchUp(): Promise<void> {
      isStale = true;
      if (isBusy) return;
      isBusy = true;
      while (isStale && !hasLeft) {
        isStale = false;
        const from = after === undefined ? `last=${COMMITS_AT_ONCE}` : `after=${after}`;
        const url = `${path`/api/runs/${run}/activity`}?${from}&limit=${COMMITS_AT_ONCE}`;
        // The page says when the connection is lost, and its return is a change that brings us here again.
        const entries = await call<Activity[]>("GET", url).catch(() => []);
        after = entries.at(-1)?.seq ?? after;
        isStale ||= entries.length >= COMMITS_AT_ONCE;
        if (entries.length > 0) setLines((before) => withEntries(before, entries));
      }
      isBusy = false;
    }
    catchUp();
    const stop = onChange(({ runs, anything }) => (anything || runs.includes(run)) && catchUp());
    return () => {
      hasLeft = true;
      stop();
    };
  }, [run]);
  return lines;
}

function withEntries(before: Activity[], entries: Activity[]): Activity[] {
  const lines = [...before];
  for (const entry of entries) {
    const { type, step, round, attempt, text = "" } = entry;
    const at = lines.findLastIndex((line) => line.step === step);
    const last = lines[at];
    const continues = (kind: string) => last?.type === kind && last.round === round && last.attempt === attempt;
    if (type === "text-withdrawn" && continues("text")) lines.splice(at, 1);
    else if (last && (type === "text" || type === "output") && continues(type)) {
      lines[at] = { ...last, text: `${last.text}${text}`.slice(-KEPT_CHARACTERS) };
    } else if (SHOWN.has(type)) lines.push(entry);
  }
  return lines.slice(-KEPT_LINES);
}
