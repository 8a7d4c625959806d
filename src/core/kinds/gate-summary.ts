import type { PeopleStep, Reference } from "../../definition/plan.js";
import { asText } from "../../definition/render.js";
import { lookupIn, valueIn } from "../lookup.js";
import type { Machine, Scope } from "../machine.js";
import type { Gate, SummaryPart } from "../wait.js";

/** The text on a gate's card, in pieces that tell the author's and an agent's Markdown from values to show exactly. */
export function summarize(
  machine: Machine,
  scope: Scope,
  { summary = [], summaryFrom }: Pick<PeopleStep, "summary" | "summaryFrom">,
): Pick<Gate, "summary" | "parts"> {
  const lookup = lookupIn(machine, scope);
  const partOf = (piece: string | Reference): SummaryPart =>
    typeof piece === "string"
      ? { text: piece, exact: false }
      : { text: asText(lookup(piece)), exact: !isMarkdown(machine, scope, piece) };
  const hasText = ({ text }: SummaryPart): boolean => text !== "";
  const written = summary.map(partOf);
  const taken = summaryFrom && "value" in summaryFrom ? [partOf(summaryFrom.value)].filter(hasText) : [];
  const gap = written.some(hasText) && taken.length > 0 ? [partOf("\n\n")] : [];
  const parts = [...written, ...gap, ...taken];
  return { summary: parts.map(({ text }) => text).join(""), parts };
}

/** Only an answer in words is. A field may be a command or a path, in which every character counts. */
function isMarkdown(machine: Machine, scope: Scope, { root, path: [id = "", field] }: Reference): boolean {
  return root === "steps" && field === "result" && !valueIn(machine, scope, id)?.exact;
}
