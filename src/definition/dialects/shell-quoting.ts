import type { Reference } from "../plan.js";

/** `literal` is inside a quoted here-document, where the shell expands nothing. */
export type Quoting = NonNullable<Reference["quote"]> | "literal";

const HERE_DOCUMENT = /<<(-?)[ \t]*(['"\\]?)([\w.-]+)['"]?/y;

/**
 * The shell quoting in force at each character of a command. It decides how a variable is written there to give one
 * word. A wrong guess can cost a pair of quotes, but never runs a value, since values are only ever variables.
 */
export function quotingOf(command: string): Quoting[] {
  const quotings: Quoting[] = [];
  const open: string[] = [];
  let sumDepth: number | undefined;
  const pending: { word: string; quoting: Quoting }[] = [];
  const take = (length: number, quoting: Quoting): void => {
    for (let taken = 0; taken < length; taken++) quotings.push(quoting);
  };
  const lineFrom = (at: number): string => command.slice(at, command.indexOf("\n", at) + 1 || undefined);

  while (quotings.length < command.length) {
    const at = quotings.length;
    const character = command[at] ?? "";
    const inside = open.at(-1);
    const quoting = inside === "'" ? "single" : inside === '"' ? "double" : "bare";
    HERE_DOCUMENT.lastIndex = at;
    const [opener, , quote, word] =
      (quoting === "bare" && !sumDepth && command[at - 1] !== "<" && HERE_DOCUMENT.exec(command)) || [];
    let length = opener?.length ?? 1;
    if (word) pending.push({ word, quoting: quote ? "literal" : "double" });
    else if (character === (inside === "(" ? ")" : inside)) open.pop();
    else if (quoting === "single") length = 1;
    else if (character === "\\") length = 2;
    else if (character === "`" || (character === "(" && (quoting === "bare" || command[at - 1] === "$")))
      open.push(character);
    else if (quoting === "bare" && (character === "'" || character === '"')) open.push(character);
    else if (quoting === "bare" && character === "#" && /^\s?$/.test(command[at - 1] ?? ""))
      length = lineFrom(at).trimEnd().length;
    // Whether $( opens a command or a sum is known at its second character.
    if (at > 0 && command.startsWith("$((", at - 1) && quoting !== "single") sumDepth ??= open.length;
    else if (open.length < (sumDepth ?? 0)) sumDepth = undefined;
    take(length, sumDepth === undefined ? quoting : "arithmetic");

    // The bodies of a line's here-documents begin where that line ends.
    if (character !== "\n" || quoting !== "bare") continue;
    for (const body of pending.splice(0)) {
      for (let line = lineFrom(quotings.length); line !== ""; line = lineFrom(quotings.length)) {
        take(line.length, body.quoting);
        if (line.trim() === body.word) break;
      }
    }
  }
  return quotings;
}
