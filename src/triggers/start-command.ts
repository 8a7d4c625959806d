import { triggerValue } from "../core/lookup.js";
import type { Trigger } from "../core/state.js";
import type { Arguments } from "../definition/plan.js";
import { loneReference } from "../definition/references.js";
import { type Lookup, renderArguments } from "../definition/render.js";
import type { StartCommand } from "../engine/command.js";

/** The command that every trigger becomes. */
export function startCommand(workflow: string, inputs: Arguments, trigger: Trigger): StartCommand {
  const lookup = lookupTrigger(trigger);
  // A field that the payload lacks is no value, so the input's default or its being required decides.
  const given = Object.entries(inputs).filter(([, argument]) => {
    const reference = "template" in argument ? loneReference(argument.template) : undefined;
    return !reference || (lookup(reference) ?? undefined) !== undefined;
  });
  const values = renderArguments(Object.fromEntries(given), lookup);
  return {
    type: "start",
    workflow,
    inputs: values,
    trigger,
    authored: Object.keys(inputs).filter((name) => isFixed(inputs, name)),
  };
}

export function lookupTrigger(trigger: Trigger): Lookup {
  return ({ root, path }) => (root === "trigger" ? triggerValue(trigger, path) : undefined);
}

/** A value that no outsider has a hand in may name a path, as an input's default may. */
function isFixed(inputs: Arguments, name: string): boolean {
  const value = inputs[name];
  return (
    value !== undefined &&
    ("literal" in value || ("template" in value && value.template.every((part) => typeof part === "string")))
  );
}
