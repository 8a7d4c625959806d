import { asText, renderText } from "../../definition/render.js";
import { quoted } from "../../system/shorten.js";
import { conclude, controlStep } from "../conclude.js";
import { fail } from "../frame.js";
import { lookupIn } from "../lookup.js";
import { type Machine, type Node, stateOf } from "../machine.js";
import { carryLoops, lastFeedback, sendBack } from "../rewind.js";
import type { StepRules } from "../rules-port.js";

export const repeatRules: StepRules<"repeat"> = {
  enter: controlStep(enterRepeat),
  steers: true,
  carryOver: carryLoops,
};

function enterRepeat(machine: Machine, node: Node<"repeat">): void {
  const { step } = node;
  const state = stateOf(machine, node);
  const lookup = lookupIn(machine, node.frame.scope);
  const value = asText(lookup(step.until));
  const rounds = (state.loops ?? 0) + 1;
  if (value === asText(step.equals)) {
    conclude(machine, node, { result: value, outputs: { feedback: lastFeedback(state), rounds } });
  } else if (rounds >= step.max) {
    const last = quoted(value);
    fail(machine, node, `${step.until.path.join(".")} was ${last}, not ${asText(step.equals)}, after ${rounds} rounds`);
  } else {
    sendBack(machine, node, step.from, renderText(step.feedback ?? [], lookup));
  }
}
