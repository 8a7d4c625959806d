import { posix } from "node:path";
import type { Plan, Step, Template } from "../plan.js";
import { kindOf } from "../step-kinds/table.js";
import { withAncestors } from "./order.js";
import type { Node, Unit } from "./unit.js";

/** A file that a step is sure to write when it runs. */
interface Write {
  /** With its references as they are written, so that equal text means one file. */
  path: string;
  node: Node;
  /** The top-level step that it is, or is inside. */
  top: Node;
}

/**
 * Refuses two steps that can run at once and have one `out`, as one of their answers would be lost. Paths that only
 * turn out equal when their references are filled in are left to the scheduler.
 */
export function refuseSharedOuts(unit: Unit, top: Node[]): void {
  const nodes = [...unit.nodes.values()];
  const writers = nodes.filter(
    ({ step, isOnFailure }) => step && !isOnFailure && outsOf(step, unit.children).length > 0,
  );
  for (const node of writers) warnOfSharingItems(unit, node);
  if (writers.length < 2) return;
  const writesByPath = new Map<string, Write[]>();
  const upstream = upstreamSets(top);
  const canRunAtOnce = (a: Write, b: Write): boolean =>
    a.top !== b.top && !upstream(a.top).has(b.top) && !upstream(b.top).has(a.top);
  // Two steps that are both held by others may be in cases that are never chosen together.
  const isCertain = (a: Write, b: Write): boolean => a.node === a.top || b.node === b.top;

  for (const write of writers.flatMap((node) => writesOf(unit, node))) {
    const earlier = writesByPath.get(write.path) ?? [];
    const other = earlier.findLast((one) => isCertain(one, write) && canRunAtOnce(one, write));
    earlier.push(write);
    writesByPath.set(write.path, earlier);
    if (!other) continue;
    placeOfOut(write.node).error(
      `"${other.node.id}" and "${write.node.id}" can run at once, and both write ${write.path}`,
      `give each its own "out", or make "${write.top.id}" wait with dependsOn: ${other.top.id}`,
    );
  }
}

/** It is no error, since a map may have one item, or a switch may let only one get this far. */
function warnOfSharingItems(unit: Unit, node: Node): void {
  const outs = node.loop && node.step ? outsOf(node.step, unit.children) : [];
  const mayDiffer = (out: Template): boolean =>
    differsByItem(out) || out.some((part) => typeof part !== "string" && part.root === "steps");
  const shared = outs.find((out) => !mayDiffer(out));
  if (!shared) return;
  placeOfOut(node).warn(
    `every item of the map writes ${asWritten(shared).replaceAll("{{run.key}}", "{{run.id}}")}, so a second item fails`,
    'put {{run.key}} in that "out"',
  );
}

const placeOfOut = ({ place }: Node): Node["place"] => (place.get("out").exists ? place.get("out") : place.get("call"));

function writesOf(unit: Unit, node: Node): Write[] {
  const top = withAncestors(node).at(-1);
  if (!node.step || !top) return [];
  return outsOf(node.step, unit.children)
    .filter((out) => !node.loop || !differsByItem(out))
    .map((out) => ({ path: asWritten(out), node, top }));
}

/** A step's own `out`, and those of a child workflow that do not depend on what it is given. */
function outsOf(step: Step, children: Record<string, Plan>): Template[] {
  const kind = kindOf(step);
  const out = kind.out?.(step);
  const child = kind.child && children[kind.child(step)];
  if (!child) return out ? [out] : [];
  const inner = child.steps.flatMap((one) => outsOf(one, children));
  const fixed = inner.filter((path) => path.every((part) => typeof part === "string" || part.root === "run"));
  return [...new Map(fixed.map((path) => [asWritten(path), path])).values()];
}

const differsByItem = (out: Template): boolean =>
  out.some((part) => typeof part !== "string" && (part.root === "item" || dotted(part) === "run.key"));

const dotted = ({ root, path }: Exclude<Template[number], string>): string => [root, ...path].join(".");

function asWritten(out: Template): string {
  const text = out.map((part) => (typeof part === "string" ? part : `{{${dotted(part)}}}`)).join("");
  // Outside a map the two are one value.
  return posix.normalize(text.replaceAll("{{run.id}}", "{{run.key}}"));
}

/** Gives the top-level steps that one waits for, directly or not. */
function upstreamSets(top: Node[]): (node: Node) => Set<Node> {
  const byId = new Map(top.map((node) => [node.id, node]));
  const known = new Map<Node, Set<Node>>();
  return (start) => {
    const found = known.get(start) ?? new Set([start]);
    if (known.has(start)) return found;
    // A set's loop also visits what is added during it.
    for (const { step } of found) {
      for (const need of step?.needs.flatMap((id) => byId.get(id) ?? []) ?? []) found.add(need);
    }
    known.set(start, found);
    return found;
  };
}
