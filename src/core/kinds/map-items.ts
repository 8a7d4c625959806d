import { parseList, splitLines } from "../../definition/inputs.js";
import type { MapStep } from "../../definition/plan.js";
import {
  asText,
  dig,
  gapInPath,
  type Lookup,
  renderArgument,
  renderText,
  renderValue,
} from "../../definition/render.js";
import { quoted, shorten } from "../../system/shorten.js";
import { renderGlob } from "../glob.js";
import { lookupIn } from "../lookup.js";
import type { Machine, Node, Scope } from "../machine.js";
import { plainPath } from "../out-files.js";
import type { Item, MapItems } from "../state.js";
import { itemCount, itemPrefix } from "../tree.js";

/** A map's items, or the glob that will give them. */
export function resolveItems({ over }: MapStep, lookup: Lookup): MapItems | { glob: string } | { error: string } {
  if ("range" in over) {
    const size = asText(renderArgument(over.range, lookup)).trim();
    return /^\d+$/.test(size) ? { range: Number(size) } : { error: `a range needs a whole number, not "${size}"` };
  }
  if ("printed" in over) return { values: splitLines(asText(lookup(over.printed))) };
  const gap = "glob" in over && gapInPath(over.glob, lookup);
  if (gap) return { error: `"over" ${gap}` };
  const value = "list" in over ? renderArgument(over.list, lookup) : renderValue(over.glob, lookup);
  // An absent optional input or an unchosen step has no items.
  const values = Array.isArray(value) ? value : value === "" ? [] : parseList(asText(value));
  if (values) return { values };
  if ("glob" in over) return { glob: renderGlob(over.glob, lookup) };
  return { error: `a map needs a list, not ${quoted(asText(value))}` };
}

export function itemScope({ key, frame: { scope } }: Node<"map">, items: MapItems | undefined, index: number): Scope {
  return { ...scope, prefix: itemPrefix(key, index), runKey: `${scope.runKey}-${index}`, item: itemAt(items, index) };
}

function itemAt(items: MapItems | undefined, index: number): Item {
  if (!items || "range" in items) return { index, value: index };
  if ("values" in items) return { index, value: items.values[index] ?? null };
  const file = items.files[index];
  return { index, value: file?.path ?? null, file };
}

/** What an item is called among a run's failures. */
export function keyOf(item: Item | undefined): string {
  const { value, index } = item ?? {};
  const name =
    typeof value === "object" ? ["id", "name", "title"].map((field) => dig(value, [field])).find(Boolean) : value;
  return shorten(asText(name ?? index), 200);
}

/** Finds two items that would write one file, before either is paid for. Others are found as their steps start. */
export function findClash(machine: Machine, node: Node<"map">, items: MapItems): string | undefined {
  for (const inner of node.step.do) {
    const out = inner.kind === "agent" && !inner.sharesOut ? inner.out : undefined;
    // A path from another step is not known yet.
    if (!out || out.some((part) => typeof part !== "string" && part.root === "steps")) continue;
    const writers = new Map<string, Item | undefined>();
    for (let index = 0; index < itemCount(items); index++) {
      const scope = itemScope(node, items, index);
      // Such an item fails by itself.
      if (gapInPath(out, lookupIn(machine, scope))) continue;
      const path = plainPath(renderText(out, lookupIn(machine, scope)), machine.run.workspace);
      if (writers.has(path)) {
        const pair = `${keyOf(writers.get(path))} and ${keyOf(scope.item)}`;
        return `the items ${pair} would both write ${path}; put {{run.key}} in the "out" of ${inner.id}`;
      }
      writers.set(path, scope.item);
    }
  }
  return undefined;
}
