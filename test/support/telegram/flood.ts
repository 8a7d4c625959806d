import { Refusal } from "./refusal.js";

/** Telegram tolerates a short burst in a chat, on top of one message a second. */
const BURST = 3;

/** Flood control for sends and edits. A wait that was announced always holds; the rates only when `enforced`. */
export function floodControl(enforced: boolean) {
  const blockedUntil = new Map<number, number>();
  const recent = new Map<number, number[]>();
  let everywhere: number[] = [];

  function block(chat: number, seconds: number, deserved: boolean): Refusal {
    blockedUntil.set(chat, Date.now() + seconds * 1000);
    const parameters = { retry_after: seconds };
    return new Refusal(429, `Too Many Requests: retry after ${seconds}`, { deserved, parameters });
  }

  function checkWait(chat: number): void {
    const left = (blockedUntil.get(chat) ?? 0) - Date.now();
    if (left > 0) throw block(chat, Math.ceil(left / 1000), true);
  }

  function count(chat: number): void {
    if (!enforced) return;
    const now = Date.now();
    const minute = [...(recent.get(chat) ?? []).filter((at) => now - at < 60_000), now];
    everywhere = [...everywhere.filter((at) => now - at < 1000), now];
    const isTooFast = minute.some((at, index) => minute.length - index > BURST + (now - at) / 1000);
    if (isTooFast || (chat < 0 && minute.length > 20) || everywhere.length > 30) throw block(chat, 3, true);
    recent.set(chat, minute);
  }

  return { block, checkWait, count };
}
