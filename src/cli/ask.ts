import { isatty } from "node:tty";
import type { GateAction } from "../core/wait.js";
import type { DecideCommand } from "../engine/command.js";
import { fieldsOf, type GateView } from "../operations/run-view.js";
import { inert } from "./output.js";

export const isInteractive = (): boolean => isatty(0) && isatty(2);

const LABELS: Record<GateAction, string> = {
  approve: "Approve",
  revise: "Revise",
  reject: "Reject",
  edit: "Edit",
  answer: "Answer",
};
const output = process.stderr;

/** Asks at a gate or an ask. Undefined means later, or that it was decided elsewhere meanwhile. */
export async function askDecision(
  gate: GateView,
  signal: AbortSignal,
): Promise<Pick<DecideCommand, "choice" | "feedback" | "values"> | undefined> {
  const { select, text, isCancel } = await import("@clack/prompts");
  // "Later" comes first, so that a stray Enter typed while the run was working decides nothing.
  const options = [
    { value: "later", label: gate.asks ? "Answer later" : "Decide later" },
    ...gate.actions.map((value) => ({ value, label: LABELS[value] })),
  ];
  const picked = await select({ message: inert(gate.title), options, output, signal });
  const choice = gate.actions.find((one) => one === picked);
  if (choice === "answer" || choice === "edit") {
    const { askFields } = await import("./ask-fields.js");
    const values = await askFields(fieldsOf(gate), signal);
    return values && { choice, values };
  }
  if (choice !== "revise") return choice && { choice };
  const validate = (value: string | undefined): string | undefined =>
    value?.trim() ? undefined : "Say what should change.";
  const feedback = await text({ message: "What should change?", validate, output, signal });
  return isCancel(feedback) ? undefined : { choice, feedback };
}
