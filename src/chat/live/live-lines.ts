import type { RunView } from "../../engine/engine-port.js";
import type { OutboxEntry } from "../../engine/store-port.js";
import { receiptOf } from "../delivery/receipt.js";
import { excerptOf } from "../excerpt.js";
import type { Target } from "../present/rendered-message.js";
import type { Doing } from "./run-activity.js";

/** With a step's title and a time, this fills a line or two of a phone. */
const DOING_LENGTH = 36;
const MINUTE_MS = 60_000;
/** In a step's first minute, its time moves on by this much. */
const EARLY_STEP_MS = 15_000;

/** By step key, what each running step does and for how long it has run: `npm test · 2m`. */
export async function liveLines(target: Target, view: RunView, entry: OutboxEntry): Promise<Map<string, string>> {
  const lines = new Map<string, string>();
  if (view.status !== "running" || view.ending || !isWorthRedrawing(target, entry)) return lines;
  const live = await target.live.toDraw(view);
  // Those who only hear the result, through `notify`, are not shown the work.
  const mayRead = view.trigger.conversation === entry.conversation || view.reviewers.includes(entry.conversation);
  const now = Date.now();
  for (const { key, status, startedAt = now } of view.steps) {
    if (status !== "running") continue;
    const step = now - startedAt < MINUTE_MS ? EARLY_STEP_MS : MINUTE_MS;
    const elapsed = Math.max(0, Math.floor((now - startedAt) / step) * step);
    live.staleAt = Math.min(live.staleAt, startedAt + elapsed + step);
    const parts = [
      mayRead && doingText(target, live.activity.doing(key)),
      elapsed > 0 && target.words.elapsed(elapsed),
    ];
    lines.set(key, parts.filter(Boolean).join(" · "));
  }
  return lines;
}

/** Not where an edit is printed anew, nor in a chat that has refused the card. */
export function isWorthRedrawing({ canRedraw }: Target, entry: OutboxEntry): boolean {
  const wasRefused = entry.error !== undefined && receiptOf(entry).lastTry.outcome === "settled";
  return canRedraw && !wasRefused;
}

export function doingText({ words, services }: Target, doing: Doing | undefined): string | undefined {
  if (!doing) return undefined;
  // The log holds no secret as it was printed. Taking colour codes out of a line could put one together.
  return "text" in doing ? excerptOf(services, doing.text, DOING_LENGTH) : words.doing[doing.kind];
}
