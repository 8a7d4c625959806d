import * as z from "zod/mini";
import type { Place } from "../document/place.js";
import { read, readFields, reportType } from "../document/read.js";
import type { Step } from "../plan.js";
import type { CommonFields } from "../step-kinds/common-fields.js";
import type { StepContext } from "../step-kinds/step-kind-port.js";
import { kindOf, STEP_KINDS } from "../step-kinds/table.js";
import { suggest } from "../suggest.js";
import { waitFor } from "./check-references.js";
import { readCondition, readDuration, readObserve } from "./fields.js";
import { type Node, templateAt, type Unit } from "./unit.js";

const MAX_STEPS = 2000;
const MAX_DEPTH = 32;

const kindName = z.enum(Object.keys(STEP_KINDS) as Step["kind"][]);

type Surroundings = Pick<Node, "parent" | "loop" | "isOnFailure">;

export function readSteps(unit: Unit, list: Place, around: Surroundings, depth = 1): Node[] {
  const siblings: Node[] = [];
  if (depth > MAX_DEPTH) {
    list.error(`steps are nested past the limit of ${MAX_DEPTH} levels`);
    return siblings;
  }
  for (const place of list.items()) {
    unit.stepCount += 1;
    if (unit.stepCount === MAX_STEPS + 1) place.error(`this step is past the limit of ${MAX_STEPS} steps`);
    if (unit.stepCount > MAX_STEPS) break;
    const id = place.get("id").text?.trim() ?? "";
    const node: Node = {
      ...around,
      id,
      place,
      siblings,
      index: siblings.length,
      isIndependent: false,
      isCheckpoint: false,
      dependencies: [],
    };
    siblings.push(node);
    const namesake = unit.nodes.get(id);
    if (namesake) place.get("id").error(`two steps are called "${id}"`, `the other is on line ${namesake.place.line}`);
    else if (id) unit.nodes.set(id, node);
    if (!place.isMap) reportType(place, "a list of steps, each with an id and a kind");
    const kind = place.isMap ? readKind(place) : undefined;
    if (kind) node.step = readStep(unit, node, kind, depth);
    if (node.isCheckpoint && node.parent) node.parent.isCheckpoint = true;
    if (node.isPause && node.parent) node.parent.isPause = true;
  }
  return siblings;
}

function readKind(step: Place): Step["kind"] | undefined {
  if (step.get("kind").exists) return read(step.get("kind"), kindName);
  const hint = step.get("type").exists
    ? 'write "kind" in place of "type"'
    : `use one of: ${Object.keys(STEP_KINDS).join(", ")}`;
  return step.get("kind").error('"kind" is missing', hint);
}

export function stepsOf(nodes: Node[]): Step[] {
  return nodes.flatMap(({ step }) => step ?? []);
}

/** Reads the fields that every step has, and leaves the rest to its kind. */
function readStep(unit: Unit, node: Node, name: Step["kind"], depth: number): Step | undefined {
  const { id, place, loop, isOnFailure } = node;
  const kind = kindOf({ kind: name });
  const fields = readFields(place, kind.schema);
  const { observe, phase, independent = false, dependsOn, title, when, onError }: CommonFields = fields;
  node.isIndependent = independent;
  node.isCheckpoint = kind.isCheckpoint ?? false;
  node.isPause = kind.isPause;
  node.earlyFields = kind.earlyFields;
  node.givesOutputsToItsLists = kind.givesOutputsToItsLists;
  if (independent && (node.parent || isOnFailure))
    place.get("independent").key.error("only a top-level step can be independent", "these steps run in order");
  if (phase && unit.phases.length > 0 && !unit.phases.includes(phase))
    place.get("phase").error(`no phase is called "${phase}"`, suggest(phase, unit.phases));
  if (loop && kind.isRefusedInMap) {
    place
      .get("kind")
      .error(`a map cannot hold a ${name}`, "move it to a workflow of its own, and call that from the map");
  }
  if (dependsOn) {
    unit.deferredChecks.push(() => {
      for (const need of place.get("dependsOn").items()) waitFor(unit, node, need.text?.trim() ?? "", need);
    });
  }
  const base: StepContext["base"] = {
    id,
    needs: [],
    timeoutMs: readDuration(place.get("timeout")),
    observe: observe && readObserve(unit, node, observe.as),
    phase,
    title: title?.trim() ? templateAt(unit, place.get("title"), node) : undefined,
    when: when === undefined ? undefined : readCondition(unit, node),
    continuesOnError: onError === "continue" || undefined,
  };
  const readList: StepContext["readList"] = (list, item) =>
    stepsOf(readSteps(unit, list, { parent: node, loop: item ? { node, item } : loop, isOnFailure }, depth + 1));
  const step = kind.compile({ unit, node, fields, base, readList }, { kindOf });
  if (node.isCheckpoint && isOnFailure && !node.parent)
    place.get("kind").error("onFailure cannot hold a gate, an ask or a repeat");
  return step;
}
