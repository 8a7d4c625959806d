import type { Failure } from "../../core/state.js";
import { errorGist } from "../error-gist.js";
import { bold, lines, oneLine, type Rich } from "../markdown/span.js";
import type { Words } from "../words/words.js";
import { stepName } from "./names.js";

/** What failed: a step by its title, with the map's item if it was one. */
export function failedThing({ step, title, key }: Failure): string {
  return oneLine(key ? `${stepName(step, title)} (${key})` : stepName(step, title), 70);
}

/** The first `listed` failures, each with `length` characters of its error, and how many more there are. */
export function failureList(
  { failures, failureCount }: { failures: Failure[]; failureCount: number },
  words: Words,
  { listed, length }: { listed: number; length: number },
): Rich {
  const items = failures
    .slice(0, listed)
    .map((one) => `• ${failedThing(one)}: ${oneLine(errorGist(one.error, length), length)}`);
  const more = failureCount - items.length;
  return failureCount > 0 && lines(bold(words.failures(failureCount)), ...items, more > 0 && words.more(more));
}
