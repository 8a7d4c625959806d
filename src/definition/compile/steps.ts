import type { Place } from "../document/place.js";
import { read, readFields, reportType } from "../document/read.js";
import type { Step } from "../plan.js";
import { stepKind, stepSchemas } from "../schema.js";
import { suggest } from "../suggest.js";
import { waitFor } from "./check-references.js";
import { readGate, readMap, readRepeat, readSwitch, readWorkflowCall } from "./control-steps.js";
import { readDuration, readObserve } from "./fields.js";
import type { Kind, Node, Reading, Unit } from "./unit.js";
import { readAgent, readCapability, readScript } from "./work-steps.js";

const MAX_STEPS = 2000;
const MAX_DEPTH = 32;

const READERS: { [K in Kind]: (reading: Reading<K>) => Step | undefined } = {
  agent: readAgent,
  script: readScript,
  capability: readCapability,
  map: readMap,
  switch: readSwitch,
  gate: readGate,
  repeat: readRepeat,
  workflow: readWorkflowCall,
};

type Surroundings = Pick<Node, "parent" | "loop" | "isOnFailure">;

export function readSteps(unit: Unit, list: Place, around: Surroundings, depth = 1): Node[] {
  const siblings: Node[] = [];
  if (depth > MAX_DEPTH) list.error(`steps are nested past the limit of ${MAX_DEPTH} levels`);
  for (const place of depth > MAX_DEPTH ? [] : list.items()) {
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
    const twin = unit.nodes.get(id);
    if (twin) place.get("id").error(`two steps are called "${id}"`, `the other is on line ${twin.place.line}`);
    else if (id) unit.nodes.set(id, node);
    if (!place.isMap) reportType(place, "a list of steps, each with an id and a kind");
    const kind = place.isMap ? read(place.get("kind"), stepKind) : undefined;
    if (kind) node.step = readStep(unit, node, kind, depth);
    if (node.isCheckpoint && node.parent) node.parent.isCheckpoint = true;
  }
  return siblings;
}

export function stepsOf(nodes: Node[]): Step[] {
  return nodes.flatMap(({ step }) => step ?? []);
}

function readStep<K extends Kind>(unit: Unit, node: Node, kind: K, depth: number): Step | undefined {
  const { id, place, loop, isOnFailure } = node;
  const fields = readFields(place, stepSchemas[kind]) as Reading<K>["fields"];
  const { observe, phase, independent = false, dependsOn } = fields as Reading<"agent">["fields"];
  node.isIndependent = independent;
  if (independent && (node.parent || isOnFailure))
    place.get("independent").key.error("only a top-level step can be independent", "these steps run in order");
  if (phase && unit.phases.length > 0 && !unit.phases.includes(phase))
    place.get("phase").error(`no phase is called "${phase}"`, suggest(phase, unit.phases));
  if (loop && (kind === "map" || kind === "gate" || kind === "repeat")) {
    place
      .get("kind")
      .error(`a map cannot hold a ${kind}`, "move it to a workflow of its own, and call that from the map");
  }
  if (dependsOn) {
    unit.deferredChecks.push(() => {
      for (const need of place.get("dependsOn").items()) waitFor(unit, node, need.text?.trim() ?? "", need);
    });
  }
  const base = {
    id,
    needs: [],
    timeoutMs: readDuration(place.get("timeout")),
    observe: observe && readObserve(unit, node, observe.as),
    phase,
  };
  const readList = (list: Place, item?: string): Step[] =>
    stepsOf(readSteps(unit, list, { parent: node, loop: item ? { node, item } : loop, isOnFailure }, depth + 1));
  const step = READERS[kind]({ unit, node, fields, base, readList });
  if (node.isCheckpoint && isOnFailure && !node.parent)
    place.get("kind").error("onFailure cannot hold a gate or a repeat");
  return step;
}
