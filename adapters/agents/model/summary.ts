import { isOverflow } from "./model-errors.js";

const SHORTEST_PIECE = 500;

/**
 * Has the model sum up a log that no longer fits in its context. It reads the log piece by piece, each time with its
 * notes so far, so that all of it is read. Gives nothing if the model cannot do that.
 */
export async function summarise(
  log: string,
  task: string,
  pieceLength: number,
  ask: (prompt: string) => Promise<string>,
): Promise<string | undefined> {
  let notes = "";
  let length = pieceLength;
  for (let start = 0; start < log.length; ) {
    // A cut between the halves of a surrogate pair would make the request invalid JSON.
    const piece = log.slice(start, start + length).replace(/[\ud800-\udbff]$/, "") || log.slice(start);
    try {
      notes = await ask(summaryRequest(task, notes, piece));
      if (notes === "") return undefined;
      start += piece.length;
    } catch (error) {
      if (!isOverflow(error)) throw error;
      length = Math.floor(piece.length / 2);
      if (length < SHORTEST_PIECE) return undefined;
    }
  }
  return notes;
}

export function resumption(notes: string): string {
  return `## Progress so far\n\nYou have already begun on the above. The conversation grew too long, and these are your notes on it. Go on from here, and repeat no action that is done.\n\n${notes}`;
}

function summaryRequest(task: string, notes: string, piece: string): string {
  return [
    "Write notes from which you can finish a task without this log of your work on it. Keep every action that was carried out, every file that was changed, the facts and figures that the task needs, and what is left to do. Be brief, and reply with the notes alone.",
    `<task>\n${task}\n</task>`,
    ...(notes ? [`<notes-on-the-log-before-this>\n${notes}\n</notes-on-the-log-before-this>`] : []),
    `<log>\n${piece}\n</log>`,
  ].join("\n\n");
}
