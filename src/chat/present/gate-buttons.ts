import type { Gate, GateAction } from "../../core/wait.js";
import { actionOf, buttonFor } from "../actions.js";
import { ANYONE, subjectOf } from "../answers/subject.js";
import type { Button } from "../platform-port.js";
import type { Words } from "../words/words.js";
import { hasOptionButtons, optionLabels } from "./fields.js";

const ORDER = ["approve", "edit", "revise", "reject"] as const;

/** The buttons for the choices that a card's readers have. */
export function gateButtons(gate: Gate, choices: GateAction[], words: Words): Button[] {
  if (choices.includes("answer")) return askButtons(gate, words);
  return ORDER.filter((choice) => choices.includes(choice)).map((choice) => buttonFor(choice, gate.token, words));
}

function askButtons({ token, asks = [] }: Gate, words: Words): Button[] {
  const [only] = asks;
  const hasDefaults = asks.some((field) => field.default !== undefined);
  const isComplete = asks.every((field) => !field.required || field.default !== undefined);
  const asShown = buttonFor("submit", subjectOf({ token, owner: ANYONE }), words);
  const skip: Button[] = isComplete && !hasDefaults ? [{ ...asShown, label: words.button.skip, style: "neutral" }] : [];
  if (only && asks.length === 1 && only.type !== "list" && hasOptionButtons(only)) {
    const options = optionLabels(only, words).map((label, option): Button => {
      return {
        label,
        action: actionOf("pick", subjectOf({ token, owner: ANYONE, field: 0, option })),
        style: "primary",
      };
    });
    return [...options, ...skip];
  }
  const open = buttonFor("answer", token, words);
  if (!isComplete || !hasDefaults) return [open, ...skip];
  return [
    { ...asShown, label: words.button.confirm },
    { ...open, label: words.button.change },
  ];
}
