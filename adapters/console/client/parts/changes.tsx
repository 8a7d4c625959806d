import { type Change, diffLines, diffWordsWithSpace } from "diff";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { say } from "../preferences.js";

const CONTEXT_LINES = 3;
/** Comparing two long and unrelated texts could freeze the page. Past this, they are shown as replaced whole. */
const BUDGET_MS = 300;

/** Two texts compared by line, with the changed words marked inside lines that were reworded. */
export function Changes({ before, after }: { before: string; after: string }) {
  const words = say();
  const blocks = useMemo(() => compare(before, after, words.unchangedLines), [before, after, words]);
  return before === after ? <p class="note">{words.unchanged}</p> : <div class="changes">{blocks}</div>;
}

function compare(before: string, after: string, folded: (count: number) => string): ComponentChildren {
  const deadline = Date.now() + BUDGET_MS;
  const parts = diffLines(`${before.trimEnd()}\n`, `${after.trimEnd()}\n`, { timeout: BUDGET_MS });
  if (!parts) return [<del key="before">{before}</del>, <ins key="after">{after}</ins>];
  return parts.map((part, index) => {
    const [previous, next] = [parts[index - 1], parts[index + 1]];
    if (part.added) return previous?.removed ? null : h("ins", null, part.value);
    if (!part.removed) return context(part.value, previous !== undefined, next !== undefined, folded);
    if (!next?.added) return h("del", null, part.value);
    const reworded = diffWordsWithSpace(part.value, next.value, { timeout: deadline - Date.now() });
    return [
      h("del", null, reworded ? side(reworded, "removed") : part.value),
      h("ins", null, reworded ? side(reworded, "added") : next.value),
    ];
  });
}

function side(parts: Change[], own: "added" | "removed"): ComponentChildren {
  return parts.map((part) => (part[own] ? h("mark", null, part.value) : !part.added && !part.removed && part.value));
}

function context(text: string, hasBefore: boolean, hasAfter: boolean, folded: (count: number) => string) {
  const lines = text.split(/(?<=\n)/);
  const from = hasBefore ? CONTEXT_LINES : 0;
  const to = lines.length - (hasAfter ? CONTEXT_LINES : 0);
  if (to - from <= CONTEXT_LINES) return <div>{text}</div>;
  return (
    <>
      <div>{lines.slice(0, from).join("")}</div>
      <details>
        <summary>{folded(to - from)}</summary>
        <div>{lines.slice(from, to).join("")}</div>
      </details>
      <div>{lines.slice(to).join("")}</div>
    </>
  );
}
