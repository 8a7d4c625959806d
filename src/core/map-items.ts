import { parseList, splitLines } from "../definition/inputs.js";
import type { MapStep } from "../definition/plan.js";
import { asText, dig, type Lookup, renderArgument, renderText, renderValue } from "../definition/render.js";
import { renderGlob } from "./glob.js";
import { lookupIn } from "./lookup.js";
import type { Machine, Node, Scope } from "./machine.js";
import type { MapItems } from "./state.js";
import type { Expansion } from "./task.js";
import { itemCount } from "./tree.js";

/** A map's items, or the file work that will give them. */
export function resolveItems({ over }: MapStep, lookup: Lookup): MapItems | Expansion | { error: string } {
  if ("range" in over) {
    const size = asText(renderArgument(over.range, lookup)).trim();
    return /^\d+$/.test(size) ? { range: Number(size) } : { error: `a range needs a whole number, not "${size}"` };
  }
  if ("printed" in over) {
    const printed = asText(lookup(over.printed));
    return printed.startsWith("[truncated: ") ? { printed } : { values: splitLines(printed) };
  }
  const value = "list" in over ? renderArgument(over.list, lookup) : renderValue(over.glob, lookup);
  // An absent optional input or an unchosen step has no items.
  const values = Array.isArray(value) ? value : value === "" ? [] : parseList(asText(value));
  if (values) return { values };
  if ("glob" in over) return { glob: renderGlob(over.glob, lookup) };
  return { error: `a map needs a list, not ${JSON.stringify(asText(value).slice(0, 80))}` };
}

export function itemAt(items: MapItems | undefined, index: number): Scope["item"] {
  if (!items || "range" in items) return { index, value: index };
  if ("values" in items) return { index, value: items.values[index] ?? null };
  const file = items.files[index];
  return { index, value: file?.path ?? null, file };
}

/** What an item is called among a run's failures. */
export function keyOf(item: Scope["item"]): string {
  const { value, index } = item ?? {};
  const name =
    typeof value === "object" ? ["id", "name", "title"].map((field) => dig(value, [field])).find(Boolean) : value;
  return asText(name ?? index).slice(0, 200);
}

/** Finds two items that would write one file, before either is paid for. */
export function findClash(machine: Machine, { step, frame }: Node<MapStep>, items: MapItems): string | undefined {
  for (const inner of step.do) {
    const out = inner.kind === "agent" ? inner.out : undefined;
    const roots = out?.map((part) => typeof part !== "string" && part.root);
    // One item at a time may share a scratch file, and a path from another step is not known yet.
    if (!out || roots?.includes("steps") || (step.concurrency === 1 && !roots?.includes("item"))) continue;
    const writers = new Map<string, Scope["item"]>();
    for (let index = 0; index < itemCount(items); index++) {
      const item = itemAt(items, index);
      const path = renderText(out, lookupIn(machine, { ...frame.scope, item }));
      if (writers.has(path))
        return `the items ${keyOf(writers.get(path))} and ${keyOf(item)} would both write ${path}; make the "out" of ${inner.id} differ for each`;
      writers.set(path, item);
    }
  }
  return undefined;
}
