import type { PeopleStep, Reference } from "../../definition/plan.js";
import { asText } from "../../definition/render.js";
import { findState, lookupIn, valueIn } from "../lookup.js";
import type { Machine, Scope } from "../machine.js";
import type { Diff } from "../state.js";
import type { StepState } from "../step-state.js";
import type { Gate, SummaryPart } from "../wait.js";

/** The text on a gate's card, in pieces that tell the author's and an agent's Markdown from values to show exactly. */
export function summarize(
  machine: Machine,
  scope: Scope,
  { kind, summary = [], summaryFrom }: Pick<PeopleStep, "kind" | "summary" | "summaryFrom">,
): Pick<Gate, "summary" | "parts"> {
  const lookup = lookupIn(machine, scope);
  const partOf = (piece: string | Reference): SummaryPart =>
    typeof piece === "string"
      ? { text: piece, exact: false }
      : { text: asText(lookup(piece)), exact: !isMarkdown(machine, scope, piece) };
  const hasText = ({ text }: SummaryPart): boolean => text !== "";
  const written = summary.map(partOf);
  const isText =
    summaryFrom && "value" in summaryFrom && !(kind === "gate" && diffNamedBy(machine, scope, { summaryFrom }));
  const taken = isText ? [partOf(summaryFrom.value)].filter(hasText) : [];
  const gap = written.some(hasText) && taken.length > 0 ? [partOf("\n\n")] : [];
  const parts = [...written, ...gap, ...taken];
  return { summary: parts.map(({ text }) => text).join(""), parts };
}

/** The diff whose patch a `summaryFrom` refers to. */
export function diffNamedBy(
  machine: Machine,
  scope: Scope,
  { summaryFrom }: Pick<PeopleStep, "summaryFrom">,
): Diff | undefined {
  if (!summaryFrom || !("value" in summaryFrom) || summaryFrom.value.root !== "steps") return undefined;
  const [id = "", field] = summaryFrom.value.path;
  return field === "result" ? diffOf(findState(machine, scope, id)) : undefined;
}

export const diffOf = (state: StepState | undefined): Diff | undefined =>
  state?.status === "done" && "diff" in state ? state.diff : undefined;

/** Only an answer in words is. A field may be a command or a path, in which every character counts. */
function isMarkdown(machine: Machine, scope: Scope, { root, path: [id = "", field] }: Reference): boolean {
  return root === "steps" && field === "result" && !valueIn(machine, scope, id)?.exact;
}
