import { looseTree } from "./loose-yaml.js";
import { Place } from "./place.js";
import type { Source } from "./source.js";
import { yamlTree } from "./yaml-tree.js";

export interface Markdown {
  /** Absent when the file has no frontmatter. */
  fields?: Place;
  body: string;
}

/** Splits a Markdown file. With `isLoose`, a `key: rest of line` that is not valid YAML is taken as that text. */
export function openMarkdown(source: Source, isLoose = false): Markdown {
  const { text } = source;
  const fence = /^---[ \t]*$/gm;
  const opening = fence.exec(text);
  const start = fence.lastIndex;
  const above = text.slice(0, opening?.index).replace(/<!--[\s\S]*?(-->|$)/g, "");
  // Under a title, --- may also be a rule that is followed by prose.
  const isFrontmatter =
    above.trim() === "" || (!/^[ \t]*[^#\s]/m.test(above) && /^[\w"'-]+ *:/m.test(text.slice(start, start + 300)));
  if (!opening || !isFrontmatter) return { body: text };
  const closing = fence.exec(text);
  if (!closing) source.report("error", opening.index, "this frontmatter is never closed", "end it with a line of ---");
  const yaml = text.slice(start, closing?.index ?? start);
  const tree = source.attempt(() => (isLoose ? looseTree(yaml, start) : yamlTree(yaml, start)));
  return { fields: new Place(source, tree), body: closing ? text.slice(fence.lastIndex) : "" };
}
