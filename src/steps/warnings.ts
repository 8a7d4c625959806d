import { audienceFor } from "../core/audience.js";
import type { StepTask, Success } from "../core/task.js";
import { literalMarkdown } from "../system/literal-markdown.js";

const LISTED_WARNINGS = 5;

/**
 * Tells whoever asked for a run, or else its reviewers, of input that a step went without. The step's notes say so
 * too, but nobody in a chat reads those.
 */
export function warningMessages(
  { run, plan }: Pick<StepTask, "run" | "plan">,
  warnings: string[],
): Success["messages"] {
  if (warnings.length === 0) return undefined;
  // A file's name is a stranger's text, and no Markdown.
  const lines = warnings.slice(0, LISTED_WARNINGS).map((text) => `⚠️ ${literalMarkdown(text)}`);
  if (warnings.length > lines.length) lines.push(`+${warnings.length - lines.length}`);
  return [{ text: lines.join("\n\n"), files: [], to: audienceFor(run, plan, { about: "warning" }) }];
}
