import { misspeltDataField } from "../../definition/misspelt-fields.js";
import { listsIn } from "../../definition/plan.js";
import { renderText } from "../../definition/render.js";
import { quoted } from "../../system/shorten.js";
import { concludeAsList, controlStep } from "../conclude.js";
import { fail, openFrame } from "../frame.js";
import { lookupIn } from "../lookup.js";
import { type Machine, type Node, save, stateOf } from "../machine.js";
import type { StepRules } from "../rules-port.js";
import { chosenList } from "../tree.js";

export const switchRules: StepRules<"switch"> = {
  enter: controlStep(enterSwitch),
  repeatsFailure: ({ chosen }) => chosen !== undefined,
  container: {
    lists: (_machine, step, namespace) => listsIn(step).map((list) => [list, namespace]),
    enteredLists(_machine, step, namespace, state) {
      const list = chosenList(step, state);
      return list && [[list, namespace]];
    },
    closeFrame: (machine, node, { steps, scope }) => concludeAsList(machine, node, steps, scope),
  },
};

function enterSwitch(machine: Machine, node: Node<"switch">): void {
  const state = stateOf(machine, node);
  const { step, frame } = node;
  if (state.chosen === undefined) {
    const lookup = lookupIn(machine, frame.scope);
    const misspelt = misspeltDataField(step.on, lookup);
    if (misspelt) {
      fail(machine, node, misspelt);
      return;
    }
    const value = renderText(step.on, lookup);
    const match = step.cases.findIndex((option) => option.value === value);
    if (match < 0 && !step.default) {
      const cases = step.cases.map((option) => option.value).join(", ");
      fail(machine, node, `no case matches ${quoted(value)} (${cases}), and there is no default`);
      return;
    }
    state.chosen = match < 0 ? step.cases.length : match;
    save(machine, state);
  }
  openFrame(machine, chosenList(step, state) ?? [], frame.scope, node);
}
