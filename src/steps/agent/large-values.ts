import { createHash } from "node:crypto";
import type { Run } from "../../core/state.js";
import type { Assignment } from "../../prompt/turns.js";
import { writeInside } from "../../workspace/writing.js";
import { estimateTokens } from "./history.js";

/** A shorter value costs less in the prompt than the call that would read it. */
const LARGE_VALUE_LENGTH = 1000;

export function tokensOf({ identity, task, guidance, previous, stages }: Assignment): number {
  const texts = [identity, task, ...guidance, previous, ...Object.values(stages)];
  return texts.reduce((sum, text = "") => sum + estimateTokens(text), 0);
}

/** Puts values into files, the largest first, until the prompt fits in `room` tokens or no large one is left. */
export function withValuesAsFiles(
  assignment: Assignment,
  values: string[],
  room: number,
  run: Run,
): { assignment: Assignment; files: string[] } {
  const large = [...new Set(values)].filter(({ length }) => length >= LARGE_VALUE_LENGTH);
  const files: string[] = [];
  let fitted = assignment;
  for (const value of large.sort((one, other) => other.length - one.length)) {
    if (tokensOf(fitted) <= room) break;
    const { task, guidance, previous } = fitted;
    if (![task, ...guidance, previous].some((text) => text?.includes(value))) continue;
    // Named by its content, so that steps that run at once never write different text to one file.
    const file = `.results/value-${createHash("sha256").update(value).digest("hex").slice(0, 16)}.txt`;
    writeInside(run, file, value);
    files.push(file);
    const pointer = `[This text has ${value.length} characters, too many to show here. Read it from the file ${file} in the workspace.]`;
    const replace = (text: string): string => text.replaceAll(value, pointer);
    fitted = {
      ...fitted,
      task: replace(task),
      guidance: guidance.map(replace),
      previous: previous && replace(previous),
    };
  }
  return { assignment: fitted, files };
}
