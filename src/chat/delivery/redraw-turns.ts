/**
 * Has a bot's chats take turns at edits that can wait, `gapMs` apart. Many cards fall due in the same instant, and would
 * otherwise use up the bot's overall limit ahead of a gate. Gives how long until a chat's turn, which is used up on 0.
 */
export function redrawTurns<Chat>(gapMs: number): (chat: Chat) => number {
  const turns = new Map<Chat, number>();
  let nextTurnAt = 0;
  return (chat) => {
    const now = performance.now();
    const turnAt = turns.get(chat) ?? Math.max(now, nextTurnAt);
    nextTurnAt = Math.max(nextTurnAt, turnAt + gapMs);
    if (turnAt > now) turns.set(chat, turnAt);
    else turns.delete(chat);
    return Math.max(0, Math.ceil(turnAt - now));
  };
}
