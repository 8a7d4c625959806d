import type { PastTurn } from "../../agent/agent-port.js";
import type { RecordWrite } from "../../core/task.js";
import type { Store } from "../../engine/store-port.js";
import { withoutSecrets } from "../../system/redact.js";
import { clip } from "../../system/shorten.js";

const PAGE = 200;
/** Older turns are deleted, so that a busy conversation does not grow without end. */
const KEPT_TURNS = 5000;
/** What a provider adds around two messages. */
const TURN_OVERHEAD_TOKENS = 10;

export interface History {
  /** The newest turns that fit, oldest first. */
  turns: PastTurn[];
  /** The writes that add a turn. They are committed with the step, so a turn is remembered exactly once. */
  append(turn: PastTurn): RecordWrite[];
}

/** The record space of one conversation's history. Clearing it resets the session. */
export function sessionSpace(workflow: string, conversation: string | undefined): string {
  return `${sessionSpacesOf(workflow)}${JSON.stringify(conversation ?? "")}]`;
}

/** How the names of all of a workflow's session spaces begin. */
export const sessionSpacesOf = (workflow: string): string => `session:[${JSON.stringify(workflow)},`;

/** Reads from the newest turn back, so the time taken depends on the room and not on the length of the history. */
export async function readHistory(
  store: Pick<Store, "records">,
  space: string,
  roomTokens: number,
  secrets: string[],
): Promise<History> {
  const turns: PastTurn[] = [];
  let page = await store.records(space, { descending: true, limit: PAGE });
  const number = Number(page[0]?.key ?? 0) + 1;
  let room = roomTokens;
  while (page.length > 0) {
    for (const { value } of page) {
      const turn = value as PastTurn;
      const size = estimateTokens(turn.user) + estimateTokens(turn.assistant) + TURN_OVERHEAD_TOKENS;
      if (size <= room) turns.push(turn);
      else if (turns.length === 0 && room > 0) turns.push(clipTurn(withoutSecrets(turn, secrets), room));
      room -= size;
      if (room <= 0) break;
    }
    if (room <= 0 || page.length < PAGE) break;
    page = await store.records(space, { descending: true, limit: PAGE, before: page.at(-1)?.key });
  }
  if (room <= 0) turns.length -= surplus(turns.length, number);
  return {
    turns: turns.reverse(),
    append: (turn) => [
      { space, key: keyOf(number), value: turn },
      ...(number > KEPT_TURNS ? [{ space, key: keyOf(number - KEPT_TURNS), value: undefined }] : []),
    ],
  };
}

/**
 * How many more of the oldest turns to leave out, when not all fit. A window that slid by one with each message would
 * never match the provider's cache, so it starts at a round number, and moves by up to a quarter at a time.
 */
function surplus(count: number, next: number): number {
  const stride = 2 ** Math.floor(Math.log2(Math.max(count / 4, 1)));
  const oldest = next - count;
  return Math.ceil(oldest / stride) * stride - oldest;
}

/** Errs on the high side for English, and is about right for Chinese, where a character is three bytes. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 3);
}

/** The turn just before is worth having even in part. */
function clipTurn({ user, assistant }: PastTurn, tokens: number): PastTurn {
  const length = Math.floor(tokens / 2);
  return { user: clip(user, length), assistant: clip(assistant, length) };
}

function keyOf(number: number): string {
  return String(number).padStart(12, "0");
}
