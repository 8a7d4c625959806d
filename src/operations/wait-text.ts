import { awaitedText, type Gate, type Wait } from "../core/wait.js";
import type { Field } from "../definition/plan.js";
import { asText } from "../definition/render.js";

// Waits in plain English, for the operator and for models. Chat has its own words, in each language.

/** What the operator must know of a gate's files before deciding. */
export function gateWarnings({ missing, foreign = [], changed = [], leadsToKnowledge }: Gate): string[] {
  return [
    changed.length > 0 && `Changed since the last round showed it: ${changed.join(", ")}`,
    leadsToKnowledge === true && "What is filed after this can be read by everyone who may use this bot.",
    foreign.length > 0 && `Not written by this run: ${foreign.join(", ")}`,
    missing !== undefined && `No file matches ${missing}.`,
  ].filter((warning) => warning !== false);
}

/** What other people have done with a gate that is still open. */
export function gateProgress({ edited, approvals = 1, approvedBy = [] }: Gate): string[] {
  const names = approvedBy.map(({ by }) => by.name ?? by.id).join(", ");
  return [
    edited !== undefined && `${edited.by.name ?? edited.by.id} edited ${edited.fields.join(", ")}.`,
    approvals > 1 && `Approvals: ${approvedBy.length} of ${approvals}${names && ` (${names})`}`,
  ].filter((line) => line !== false);
}

/** A field with its options, whole and numbered, since an answer may name one by its number. */
export function fieldText({ name, description, type, required, options, default: fallback }: Field): string {
  const facts = [
    options ? (type === "list" ? "any of these" : "one of these") : type !== "str" && type,
    required && "required",
    fallback !== undefined && `now ${JSON.stringify(fallback)}`,
  ].filter(Boolean);
  const head = `${name}${description ? `: ${description}` : ""}${facts.length > 0 ? ` (${facts.join(", ")})` : ""}`;
  const isNumbered = !options?.some((option) => /^\d+$/.test(asText(option)));
  const listed = (options ?? []).map((option, index) => `  ${isNumbered ? `${index + 1}.` : "-"} ${asText(option)}`);
  return [head, ...listed].join("\n");
}

/** What a step waits for, when that is no person. */
export function waitText(wait: Wait, timeText: (at: number) => string): string | undefined {
  if (wait.kind === "time") return `${wait.step} waits until ${timeText(wait.expiresAt)}`;
  if (wait.kind !== "event") return undefined;
  return `${wait.step} waits for ${awaitedText(wait)}, until ${timeText(wait.latest)}`;
}
