import type { AgentStep } from "../plan.js";
import { waitForField } from "./check-references.js";
import type { Node, Unit } from "./unit.js";

/** Joins a step that has `continue` to the one that it names. Call it once every step has been read. */
export function linkContinuation(unit: Unit, node: Node, step: AgentStep): void {
  const place = node.place.get("continue");
  const id = place.text?.trim() ?? "";
  const target = id === node.id ? node : waitForField(unit, node, id, "result", place, id);
  if (!target?.step) return;
  if (target.step.kind !== "agent") {
    place.error(`"${id}" is no agent step, so it has no conversation`, `refer to {{steps.${id}.result}} in the prompt`);
    return;
  }
  target.step.isContinued = true;
  const rivals = [...unit.nodes.values()].filter((other) => other !== node && continuedBy(unit, other) === target);
  step.continues = {
    from: { root: "steps", path: [id, "result"] },
    isAlone: rivals.length === 0 && node.loop === target.loop,
  };
  if (target === node) step.continues.isOwn = true;
  else inherit(unit, node, step);
}

function continuedBy(unit: Unit, { place }: Node): Node | undefined {
  return unit.nodes.get(place.get("continue").text?.trim() ?? "");
}

/** It is the same agent that goes on, so what the step leaves unsaid is as it was in the nearest step before. */
function inherit(unit: Unit, node: Node, step: AgentStep): void {
  const ownRole = unit.roles.get(step.role ?? "");
  if (step.continues && !ownRole) step.continues.inheritsRole = true;
  const visited = new Set<Node>();
  // A cycle is reported when the steps are ordered.
  for (let at = continuedBy(unit, node); at?.step?.kind === "agent" && !visited.has(at); at = continuedBy(unit, at)) {
    visited.add(at);
    const role = unit.roles.get(at.step.role ?? "");
    if (!ownRole && step.role === undefined) {
      if (step.agent === undefined) step.model ??= at.step.model;
      step.tools ??= at.step.tools;
      step.role = at.step.role;
    }
    if (!ownRole?.agent) step.agent ??= at.step.agent ?? role?.agent;
  }
}
